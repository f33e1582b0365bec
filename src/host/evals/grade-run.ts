import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { textPart } from '../../core/chat/draft';
import type { TestCase } from '../../core/evals/files';
import { gradingPrompt, readGrades } from '../../core/evals/grading';
import { assertionsOf } from '../../core/evals/plan';
import type { Grade } from '../../core/evals/results';
import { inTempFolder, writeFiles } from './run-folder';
import type { CaseAttempt, RunSetup } from './run-test';
import { withVariables } from './test-agent';
import { runSession } from './test-session';

/** `agent` is the grader. It gets a folder and a session of its own, and none of its requests is allowed. */
export function gradeRun(
  test: TestCase,
  { output, outputFiles }: CaseAttempt,
  { agent: grader, options, folder, context, signal }: RunSetup,
): Promise<Grade[]> {
  const assertions = assertionsOf(test);
  const prompt = gradingPrompt({
    task: test.prompt,
    expected_output: test.expectedOutput,
    assertions: assertions.map((text, index) => ({ number: index + 1, text })),
    run: output,
  });
  return inTempFolder(context.log, async (cwd) => {
    // One folder down, the run's files cannot be the grader's settings.
    await writeFiles(join(cwd, 'outputs'), outputFiles);
    const agent = { ...grader, program: withVariables(grader.program, { PWD: cwd }) };
    const session = await runSession(
      { agent, cwd, draft: [textPart(prompt)], timeoutMs: options.timeoutMs },
      context,
      signal,
    );
    await writeFile(join(folder, 'grader.md'), session.transcript);
    if (session.error) throw session.error;
    return readGrades(session.reply, assertions);
  });
}
