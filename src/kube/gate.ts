/**
 * Whether this process may act on the world. Every write, measurement and message asks just before it leaves:
 * a process can be frozen, and replaced as the leader, during any wait.
 */
export interface Gate {
  /** `namespace` is that of the object on whose behalf it would act. A team may run a controller of its own there. */
  isOpen(namespace?: string): boolean;
}

/** For a controller that runs without an election. */
export const ALWAYS_OPEN: Gate = { isOpen: () => true };

export class NotLeader extends Error {
  override message = 'this replica is not the leader';
}
