import type { CanaryStrategy } from '../../../api/schema/rollout.js';
import type { Router } from '../router.js';
import { ambassador } from './ambassador.js';
import { gatewayApi } from './gateway-api.js';
import { nginx } from './nginx.js';
import { traefik } from './traefik.js';

export const ROUTERS: readonly Router[] = [ambassador, gatewayApi, nginx, traefik];

export const routersOf = (canary: CanaryStrategy | undefined): Router[] =>
  canary ? ROUTERS.filter(router => router.isUsed(canary)) : [];
