/** What the message box shows while it is empty and the agent is idle. */
export const PLACEHOLDER = 'Ask anything. $ for skills, @ for files';
