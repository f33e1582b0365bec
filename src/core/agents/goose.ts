import { DEFAULT_PROFILE, readsOnly } from './default';
import type { AgentProfile } from './profile';

export const goose: AgentProfile = {
  ...DEFAULT_PROFILE,
  title: 'Goose',
  name: /^goose/i,
  launch: {
    command: ['goose', 'acp'],
    autoApproval: { variables: /^GOOSE_MODE$/, restrictions: /^(?:approve|smart_approve|chat)$/ },
  },
  skills: {
    ...DEFAULT_PROFILE.skills,
    markers: { meta: { keys: ['commandType'], value: 'Skill' }, metaPath: ['sourcePath'], complete: true },
    ...readsOnly(['.agents', '.goose', '.claude']),
  },
};
