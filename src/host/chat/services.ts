import type { AgentPool } from '../agent-pool';
import type { AuditLog } from '../audit-log';
import type { EditorPort } from '../editor-port';
import type { RememberedPicks } from '../remembered-picks';
import type { SkillFolders } from '../skill-folders';
import type { Program } from '../settings';
import type { LibraryShelf } from '../library-shelf';
import type { ReviewStore } from '../review/review-store';
import type { Snapshots } from '../review/snapshots';

/** What all the chats of a window share. */
export interface ChatServices {
  editor: EditorPort;
  agents: AgentPool;
  skillFolders: SkillFolders;
  shelf: LibraryShelf;
  snapshots: Snapshots;
  reviews: ReviewStore;
  audit: AuditLog;
  picks: RememberedPicks;
  home: string;
  /** The program that connects an agent to one of our MCP servers over stdio. */
  mcpRelay: Program;
}
