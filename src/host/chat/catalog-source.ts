import type { AgentFacts } from '../../acp/agent';
import { buildCatalog } from '../../core/skills/catalog';
import type { SessionRoots } from '../../core/skills/disk-skill';
import type { Listing } from '../../core/skills/listing';
import type { ChatModel } from './model';
import type { ChatServices } from './services';
import type { Circumstances } from '../../core/skills/missing';

/** How long after a session opens a message with chips may wait for the agent's first list. */
const LIST_WAIT_MS = 3000;

/** Keeps a chat's catalog in step with the agent's list, the skills on disk and the settings. */
export class CatalogSource {
  roots: SessionRoots;
  /** Until then, the agent's first list may still be on its way. */
  listed: Promise<void> = Promise.resolve();
  private markListed: () => void = () => undefined;
  private facts?: AgentFacts;
  private listing: Listing = { entries: [] };

  constructor(
    private readonly model: ChatModel,
    private readonly services: ChatServices,
  ) {
    this.roots = { cwd: model.fields.cwd, added: [] };
  }

  /** What it takes to say why a skill is missing. */
  get circumstances(): Circumstances {
    const { catalog, places, filesystem } = this.model.fields;
    return { catalog, places, roots: this.roots, sharesFiles: filesystem.shared };
  }

  startSession(facts: AgentFacts, roots: SessionRoots): void {
    this.facts = facts;
    this.roots = roots;
    this.listing = { entries: [] };
    this.listed = new Promise((resolve) => (this.markListed = resolve));
  }

  sessionOpened(): void {
    setTimeout(this.markListed, LIST_WAIT_MS).unref();
    this.refresh();
  }

  /** A list replaces the one before it. */
  take(listing: Listing): void {
    this.listing = listing;
    this.refresh();
    this.markListed();
  }

  refresh(): void {
    if (!this.facts) return;
    const { editor, skillFolders, home } = this.services;
    const places = { roots: editor.roots(), home };
    const catalog = buildCatalog({
      agentName: this.facts.name,
      abilities: this.facts.abilities,
      instructionsAllowed: editor.settings().sendSkillsAsInstructions,
      listing: this.listing,
      disk: skillFolders.skills,
      filesystem: this.model.fields.filesystem,
      roots: this.roots,
      places,
    });
    // Some agents repeat the whole list at every turn.
    const { fields } = this.model;
    if (JSON.stringify([catalog, places]) !== JSON.stringify([fields.catalog, fields.places]))
      this.model.set({ catalog, places });
  }
}
