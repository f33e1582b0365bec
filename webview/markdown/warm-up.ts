// The first Markdown and the first code that a page renders take several frames, mostly to compile. Doing that while
// the page is idle keeps it out of the first reply.
import { render } from 'lit';
import { highlighted } from './highlighter';
import { renderMarkdown } from './render';

const PROSE = ['# A\n\n**b** _c_ `d` [e](https://f)', '- a\n- b\n\n1. c\n\n> d', '| a |\n| - |\n| b |'];
const CODE = "export function a(b: string) {\n  return 'c' + 1;\n}";

function idle(): Promise<unknown> {
  return new Promise((resolve) => requestIdleCallback(resolve));
}

export async function warmUp(): Promise<void> {
  for (const text of PROSE) {
    await idle();
    render(renderMarkdown(text), document.createElement('div'));
  }
  await idle();
  highlighted(CODE, 'ts', () => void idle().then(() => highlighted(CODE, 'ts', () => undefined)));
}
