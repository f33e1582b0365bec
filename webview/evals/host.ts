// The messages between the page of results and the extension host.
import type { ResultsAction, ResultsView } from '../../src/core/evals/results-view';

declare function acquireVsCodeApi(): { postMessage(action: ResultsAction): void; setState(state: unknown): void };

const api = acquireVsCodeApi();

export function act(action: ResultsAction): void {
  api.postMessage(action);
}

export function onResults(listener: (view: ResultsView) => void): void {
  window.addEventListener('message', ({ data }: MessageEvent<ResultsView>) => {
    // The tab is restored from this after a reload.
    api.setState({ folder: data.skill.folder });
    listener(data);
  });
  act({ type: 'ready' });
}
