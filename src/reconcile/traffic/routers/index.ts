import type { CanaryStrategy } from '../../../api/schema/rollout.js';
import type { Router } from '../router.js';

export const ROUTERS: readonly Router[] = [];

export const routersOf = (canary: CanaryStrategy | undefined): Router[] =>
  canary ? ROUTERS.filter(router => router.isUsed(canary)) : [];
