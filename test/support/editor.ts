import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, FrameLocator, Page } from 'playwright-core';
import { startCodeServer } from '../../scripts/lib/code-server';
import { Profile } from '../../scripts/lib/profile';
import { VSIX } from '../../scripts/lib/project';
import { launchBrowser } from '../../scripts/lib/browser';
import { write } from './files';

/** The chat's page, located by its public ARIA names. */
export class ChatPage {
  constructor(readonly frame: FrameLocator) {}

  /** Not the text area that stands in for it while the page loads. */
  get box() {
    return this.frame.getByRole('textbox', { name: 'Message' }).and(this.frame.locator(':not(.early-text)'));
  }

  get log() {
    return this.frame.getByRole('log', { name: 'Conversation' });
  }

  get picker() {
    return this.frame.getByRole('listbox');
  }

  get permission() {
    return this.frame.getByRole('group', { name: /^Permission/ });
  }

  button(name: string | RegExp) {
    return this.frame.getByRole('button', { name, exact: true });
  }

  /** The draft, with chips as [name]. */
  draft() {
    return this.box.evaluate((box) => {
      const copy = box.cloneNode(true) as Element;
      for (const chip of copy.querySelectorAll('.chip')) chip.replaceWith(`[${chip.textContent}]`);
      for (const lineBreak of copy.querySelectorAll('br:not([class])')) lineBreak.replaceWith('\n');
      return copy.textContent;
    });
  }

  async type(keys) {
    await this.box.focus();
    await this.box.page().keyboard.type(keys);
  }

  press(key) {
    return this.box.page().keyboard.press(key);
  }

  /** Types a trigger and a query, and accepts the option with that name with Enter. */
  async pick(keys, name) {
    await this.type(keys);
    await this.picker.getByRole('option', { name, selected: true }).waitFor();
    await this.press('Enter');
  }

  async send(keys = '') {
    await this.type(keys);
    await this.press('Enter');
  }

  /** Waits for a text in the transcript, and then for the turn to end. */
  async reply(text: string | RegExp, timeout?: number) {
    await this.log.getByText(text).last().waitFor({ timeout });
    await this.button('Stop').waitFor({ state: 'detached', timeout });
  }

  /** The name of the focused element, or undefined while focus is outside the page. */
  focused() {
    return this.frame.locator('body').evaluate(() => {
      const { ariaLabel, textContent } = document.activeElement;
      return document.hasFocus() ? (ariaLabel ?? textContent) : undefined;
    });
  }

  /** A command that shows a chat ends by focusing its message box. */
  async waitForFocus() {
    await this.frame.locator('[role="textbox"][aria-label="Message"]:focus').waitFor();
  }

  ready() {
    return this.frame.getByRole('heading', { name: /^Chat with/ }).waitFor({ timeout: 90_000 });
  }
}

/** code-server with the packaged VSIX installed, and one window on it. */
export class Editor {
  profile: Profile;
  workspace: string;
  server;
  browser: Browser;
  page: Page;
  /** What the chat's page logged as errors, which includes reports from its content security policy. */
  errors: string[] = [];

  static async start(settings = {}, options: any = {}) {
    const editor = new Editor();
    editor.profile = new Profile({
      'workbench.colorTheme': 'Dark Modern',
      'files.autoSave': 'off',
      'window.dialogStyle': 'custom',
      // A tooltip under the resting mouse would cover the next thing to click.
      'workbench.hover.delay': 600_000,
      ...settings,
    });
    editor.workspace = join(editor.profile.folder, 'project');
    mkdirSync(editor.workspace);
    [editor.server, editor.browser] = await Promise.all([
      startCodeServer(editor.profile, { vsixes: [VSIX], ...options }),
      launchBrowser(),
    ]);
    const context = await editor.browser.newContext({
      viewport: { width: 1280, height: 800 },
      permissions: ['clipboard-read', 'clipboard-write'],
      ...options.context,
    });
    editor.page = await context.newPage();
    editor.page.setDefaultTimeout(20_000);
    editor.page.setDefaultNavigationTimeout(90_000);
    editor.page.on('console', (message) => {
      if (message.type() === 'error' && message.location().url.includes('/dist/webview/'))
        editor.errors.push(message.text());
    });
    editor.page.on('pageerror', (error) => error.stack?.includes('/dist/webview/') && editor.errors.push(error.stack));
    return editor;
  }

  async stop() {
    await this.browser?.close();
    await this.server?.stop();
    this.profile.remove();
  }

  /** Loads the window and shows the chat. */
  async open(query = `folder=${this.workspace}`) {
    await this.page.goto(`${this.server.url}/?${query}`);
    await this.showChat();
  }

  async showChat() {
    const tab = this.page.locator('.activitybar').getByRole('tab', { name: /^Skillet/ });
    await tab.waitFor({ timeout: 90_000 });
    if ((await tab.getAttribute('aria-selected')) !== 'true') await tab.click();
    await this.chat.box.waitFor({ timeout: 90_000 });
  }

  async reload() {
    await Promise.all([this.page.waitForEvent('load'), this.command('Developer: Reload Window')]);
    await this.chat.box.waitFor({ timeout: 90_000 });
  }

  get chat() {
    return new ChatPage(
      this.page.frameLocator('iframe.webview[src*="purpose=webviewView"]').frameLocator('#active-frame'),
    );
  }

  get chatInTab() {
    return new ChatPage(
      this.page
        .frameLocator('iframe.webview[src*="extensionId=skillet.skillet"]:not([src*="purpose="])')
        .frameLocator('#active-frame'),
    );
  }

  /** The page of a plan, while it is the only editor tab with a page of ours. */
  get plan() {
    return this.chatInTab;
  }

  get activeTab() {
    return this.page.locator('.editor-group-container.active .tab.active');
  }

  get quickPick() {
    return this.page.locator('.quick-input-widget');
  }

  notification(text: string | RegExp) {
    return this.page.locator('.notification-toast').filter({ hasText: text });
  }

  /** Waits for a text in a visible text editor. */
  shows(text: string | RegExp) {
    return this.page.locator('.monaco-editor .view-lines:visible').filter({ hasText: text }).first().waitFor();
  }

  /** Runs a command from the palette. It does not wait for the command's effect. */
  async command(title, label: string | RegExp = title) {
    await this.page.keyboard.press('F1');
    await this.quickPick.getByPlaceholder('Type the name of a command to run').fill(`>${title}`);
    // The list is filtered asynchronously, and has highlights once that is done.
    await this.quickPick.locator('.label-name .highlight:visible').first().waitFor();
    await this.choose(label);
  }

  async answer(prompt, text) {
    await this.quickPick.getByText(prompt).waitFor();
    await this.quickPick.locator('.quick-input-box input').fill(text);
    await this.page.keyboard.press('Enter');
  }

  async choose(label: string | RegExp, timeout?: number) {
    await this.quickPick
      .locator('.monaco-list-row .label-name:visible')
      .filter({ hasText: label })
      .first()
      .click({ timeout });
  }

  /** A menu ignores a click that comes right after it opens, and takes a key at any time. */
  async chooseInMenu(name: string) {
    await this.page.getByRole('menuitem', { name }).hover();
    await this.page.keyboard.press('Enter');
  }

  async pickByKeys(label: string) {
    await this.quickPick.locator('.monaco-list-row:visible').filter({ hasText: label }).first().waitFor();
    await this.page.keyboard.type(label);
    await this.quickPick.locator('.monaco-list-row.focused .label-name .highlight').first().waitFor();
    await this.page.keyboard.press('Enter');
  }

  /** `path` is relative to the workspace. Quick Open searches a cached list for names, but checks a full path on disk. */
  async openFile(path) {
    await this.command('Go to File...');
    await this.quickPick.getByPlaceholder('Search files by name').fill(join(this.workspace, path));
    const [file, folder = ''] = path.split('/').reverse();
    await this.quickPick
      .locator('.monaco-list-row')
      .filter({ hasText: file })
      .filter({ hasText: folder })
      .first()
      .click();
    await this.page.locator(`.monaco-editor.focused[data-uri$="${path}"]`).waitFor();
  }

  /** Closing an editor moves focus, which would close the next palette, so these two wait until it is done. */
  async revertAndCloseEditor() {
    const tabs = this.page.locator('.editor-group-container .tab');
    const count = await tabs.count();
    await this.command('View: Revert and Close Editor');
    await tabs.nth(count - 1).waitFor({ state: 'detached' });
  }

  async closeAllEditors() {
    await this.command('View: Close All Editors');
    await this.activeTab.waitFor({ state: 'detached' });
  }

  /** A file is on disk a moment before its tab is clean, and closing the tab until then would ask to save. */
  saved() {
    return this.page.locator('.tab.dirty').first().waitFor({ state: 'detached' });
  }

  /** Starts a new chat, on another agent if one is named. */
  async freshChat(agentId?: string) {
    const { chat } = this;
    // The previous chat may be empty too, so it is marked to tell the two apart.
    await chat.frame.locator('main').evaluate((main) => main.setAttribute('data-previous', ''));
    // New Chat in Worktree comes first once it has been used.
    await this.command('Skillet: New Chat', /New Chat$/);
    await chat.frame.locator('main.empty:not([data-previous]) .placeholder').waitFor();
    await chat.waitForFocus();
    if (agentId && !(await chat.button(`Agent: ${agentId}`).isVisible())) {
      await chat.button(/^Agent: /).click();
      await this.choose(new RegExp(`^${agentId}$`));
      await chat.button(`Agent: ${agentId}`).waitFor();
      await chat.waitForFocus();
    }
    return chat;
  }

  setWorkspaceSettings(settings) {
    write(this.workspace, '.vscode/settings.json', JSON.stringify(settings));
  }

  /** The user's settings, which an open window of code-server does not watch. */
  changeSettings(change) {
    const path = join(this.profile.userData, 'User', 'settings.json');
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...change }));
  }

  /** How many unsaved documents the window has backed up, so that a reload restores them. */
  backups() {
    return readdirSync(this.profile.userData, { recursive: true }).filter((path) =>
      /Backups.+vscode-remote.[-\w]+$/.test(path as string),
    ).length;
  }

  clipboard() {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  /** Drags the sidebar's edge. */
  async setSidebarWidth(width) {
    const box = await this.page.locator('.part.sidebar').boundingBox();
    await this.page.mouse.move(box.x + box.width, 20 + box.y);
    await this.page.mouse.down();
    await this.page.mouse.move(box.x + width, 20 + box.y, { steps: 3 });
    await this.page.mouse.up();
  }
}
