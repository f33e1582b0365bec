import type { Host } from '../../host/host';
import type { Views } from '../chat/views';
import { installSkill } from './install-skill';
import { removeSkill } from './remove-skill';
import { InstallSession } from './session';
import { restoreSkills, updateSkills, type UpdateTarget } from './update-skills';

const TASKS = {
  install: installSkill,
  update: updateSkills,
  restore: restoreSkills,
  remove: (session: InstallSession, { locked }: UpdateTarget) => removeSkill(session, locked),
};

export type InstallTask = keyof typeof TASKS;

export function runInstallTask(task: InstallTask, target: UpdateTarget, host: Host, views: Views): Promise<void> {
  return InstallSession.run(host, views, (session) => TASKS[task](session, target));
}
