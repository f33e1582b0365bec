/** How the relay learns where to connect. Its arguments would be visible to every user of the machine. */
export const RELAY_VARIABLES = { address: 'SKILLET_RELAY_ADDRESS', token: 'SKILLET_RELAY_TOKEN' } as const;
