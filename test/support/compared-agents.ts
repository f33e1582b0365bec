import { rpcError } from './fake-agent';
import { write } from './files';
import { useEditor } from './use-editor';

export const NAMES = ['careful', 'hasty', 'broken'];

/** An editor with three scripted agents: one asks first and passes the check, one fails it, and one reports an error. */
export function useComparedAgents() {
  return useEditor(
    ({ workspace }) => {
      write(workspace, 'src/total.ts', 'export const total = 1;\n');
      return {
        careful: {
          async onPrompt(session) {
            const call = {
              toolCallId: 'run',
              title: 'Run the tests',
              kind: 'execute',
              rawInput: { command: 'npm test' },
            };
            if ((await session.permission(call)) !== 'yes') return;
            write(session.process.cwd, 'src/total.ts', 'export const total = 2;\n');
            session.say('The total is **fixed**, in `src/total.ts`.\n\n- It was off by one\n- <b>No</b> test changed');
          },
        },
        hasty: {
          onPrompt(session) {
            write(session.process.cwd, 'src/total.ts', 'export const total = 3;\n');
            write(session.process.cwd, 'notes.md', 'HASTY_NOTES\n');
            session.say('Done, I think.');
          },
        },
        broken: { onPrompt: () => Promise.reject(rpcError(-32603, 'The model is overloaded')) },
      };
    },
    { settings: { 'skillet.compareCheckCommand': 'cat src/total.ts && grep -q 2 src/total.ts' } },
  );
}
