/** How requests reach an app: which Service a Rollout steers, and through which routes. */
import * as E from 'fp-ts/lib/Either.js';
import type { Adoptee, Adoption, Authored, Routing } from '../../routers/common/adoption.js';
import { valueAt } from '../../simulation/json.js';
import { isForMetrics, likeliest, onNodePorts, twinOf, type AppService } from './services.js';
import { ADOPTIONS, INGRESSES, neighbours, refusedOf, WORKLOADS, type Survey } from './survey.js';
import { allOf, anyOf, sayIf, titleOf } from './words.js';

export interface Choices {
  readonly strategy: 'canary' | 'blue-green';
  readonly service?: string;
  /** An `Adoption.name`, or `none`. */
  readonly router?: string;
  /** Each as `KIND/NAME`, or `KIND/NAMESPACE/NAME`. */
  readonly route?: readonly string[];
}

/** One route to one Service. */
interface Way {
  readonly service: AppService;
  readonly router: Adoption;
  readonly route: Authored;
}

export interface Traffic {
  /** Absent for a canary by share of pods, whose Services all go on selecting every pod. */
  readonly steered?: { readonly stable: AppService; readonly twin: Authored };
  /** The routes to the steered Service, if one router has them all. Blue-green has no `routing` even then. */
  readonly routed?: { readonly router: string; readonly app: Adoptee; readonly routes: Authored[] };
  readonly routing?: Routing;
  readonly warnings: readonly string[];
  readonly notes: readonly string[];
}

const NONE = 'none';
const BY_PODS = '--router none for a canary by share of pods';

const distinct = <T>(items: readonly T[]): T[] => [...new Set(items)];

export function trafficOf(
  survey: Survey,
  services: readonly AppService[],
  choices: Choices,
  adoptions = ADOPTIONS,
): E.Either<string, Traffic> {
  const isCanary = choices.strategy === 'canary';
  const objects = survey.found.map(({ object }) => object);
  const twinFor = (service: AppService) => twinOf(survey, service, isCanary ? 'canary' : 'preview');
  const appOf = (service: AppService): Adoptee => ({
    name: survey.workload.object.metadata.name,
    namespace: survey.namespace,
    service: service.object,
    canaryService: twinFor(service).metadata.name,
  });
  const all = services.flatMap(service =>
    adoptions.flatMap(router =>
      router.routesTo(appOf(service), objects).map(route => ({ service, router, route })),
    ),
  );
  const chosen = narrowed(survey, services, all, choices, adoptions);
  if (E.isLeft(chosen)) return chosen;
  const ways = chosen.right;

  const unlisted = refusedOf(survey, ...adoptions.flatMap(({ resources }) => resources));
  if (isCanary && ways.length === 0) {
    return unlisted.length > 0 && choices.router !== NONE
      ? E.left(
          `cannot tell whether a route leads to the app, as you may not list ${allOf(unlisted)}. Get that right, give the manifests with -f, or pass ${BY_PODS}.`,
        )
      : E.right(byShareOfPods(survey, services, choices));
  }

  const stable = stableAmong(services, ways, choices);
  if (E.isLeft(stable)) return stable;
  const app = appOf(stable.right);
  const own = ways.filter(({ service }) => service === stable.right);
  const routers = distinct(own.map(({ router }) => router));
  const [router] = routers;
  if (isCanary && routers.length > 1) return E.left(doubtAmong(routers, own, stable.right));
  const routes = own.map(({ route }) => route);
  const routing = isCanary ? router?.routing(app, routes, objects) : undefined;
  if (routing && E.isLeft(routing)) return routing;

  const bypassing = all.filter(({ service, route }) => service === stable.right && !routes.includes(route));
  const bypasses = [...bypassing.map(({ route }) => route), ...unknownIngresses(survey, stable.right, all)];
  const others = services.filter(service => service !== stable.right);
  const leftAlone = (other: AppService) => {
    const routesToIt = all.filter(({ service }) => service === other).map(({ route }) => titleOf(route));
    const through = routesToIt.length > 0 ? `, such as ${allOf(routesToIt)},` : '';
    return `Service ${other.name} is left as it is, and selects the pods of every revision. Whatever uses it${through} reaches a new revision as soon as that has a ready pod.`;
  };
  const unseen = refusedOf(survey, ...WORKLOADS);
  const twin = twinFor(stable.right);
  return E.right({
    steered: { stable: stable.right, twin: routing?.right.needsNodePort ? onNodePorts(twin) : twin },
    routed: router && routers.length === 1 ? { router: router.name, app, routes } : undefined,
    routing: routing?.right,
    warnings: [
      ...sayIf(
        unseen.length > 0,
        `You may not list ${allOf(unseen)}. See that Service ${stable.right.name} selects no pods of theirs, which would lose their traffic.`,
      ),
      ...sayIf(
        isCanary && unlisted.length > 0,
        `You may not list ${allOf(unlisted)}. Any that lead to Service ${stable.right.name} will send the canary nothing.`,
      ),
      ...others.filter(other => !isForMetrics(other)).map(leftAlone),
    ],
    notes: [
      ...(routing?.right.notes ?? []),
      ...others.filter(isForMetrics).map(leftAlone),
      ...sayIf(
        isCanary,
        `Requests that reach Service ${stable.right.name} another way, such as ${bypasses.length > 0 ? `through ${allOf(bypasses.map(titleOf))}` : 'from inside the cluster'}, stay on the stable revision, and all move when a release ends.`,
      ),
      ...(isCanary ? confinedNotes(survey) : []),
    ],
  });
}

function doubtAmong(routers: readonly Adoption[], ways: readonly Way[], { name }: AppService): string {
  const titles = routers.map(router =>
    allOf(ways.filter(way => way.router === router).map(({ route }) => titleOf(route))),
  );
  // An Ingress of no known class is claimed by each router that reads Ingresses.
  const isOneRoute = distinct(titles).length === 1;
  const options = routers.map(
    (router, index) => `--router ${router.name}${isOneRoute ? '' : ` (${titles[index] ?? ''})`}`,
  );
  const doubt = isOneRoute
    ? `cannot tell which controller serves ${allOf(titles)}`
    : `several routers lead to Service ${name}`;
  return `${doubt}. Pass ${anyOf([...options, BY_PODS])}.`;
}

const confinedNotes = ({ confined }: Survey): string[] =>
  sayIf(
    confined.length > 0,
    `Routes in other namespaces were not looked for, as you may not list ${allOf(confined.map(({ plural }) => plural))} there.`,
  );

/** The ways that the flags leave. */
function narrowed(
  survey: Survey,
  services: readonly AppService[],
  all: readonly Way[],
  { service, router, route: named = [] }: Choices,
  adoptions: readonly Adoption[],
): E.Either<string, Way[]> {
  if (service !== undefined && !services.some(({ name }) => name === service)) {
    const options = services.map(({ name }) => `--service ${name}`);
    return E.left(
      `no Service ${service} selects the app's pods${options.length > 0 ? `. Pass ${anyOf(options)}.` : ', nor does any other'}`,
    );
  }
  if (router === NONE) return named.length > 0 ? E.left('--route cannot go with --router none') : E.right([]);
  const adoption = adoptions.find(({ name }) => name === router);
  if (router !== undefined && !adoption)
    return E.left(
      `there is no router "${router}". --router takes ${anyOf([...adoptions.map(({ name }) => name), NONE])}.`,
    );

  const toService = all.filter(way => service === undefined || way.service.name === service);
  const found = toService.filter(way => !adoption || way.router === adoption);
  // In a mesh, the Service itself is what clients call.
  const ways =
    adoption?.needsNoRoute && found.length === 0
      ? services
          .filter(({ name }) => service === undefined || name === service)
          .map(each => ({ service: each, router: adoption, route: each.object }))
      : found;
  const target = service === undefined ? "the app's Services" : `Service ${service}`;
  if (adoption && ways.length === 0) {
    const unlisted = refusedOf(survey, ...adoption.resources);
    const cause =
      unlisted.length > 0
        ? `, but you may not list ${allOf(unlisted)}`
        : survey.source === 'files'
          ? ' in these files'
          : '';
    const options = toService.map(way => `--router ${way.router.name}`);
    return E.left(
      `found no route of ${adoption.name} to ${target}${cause}. Pass ${anyOf([...options, BY_PODS])}.`,
    );
  }
  const flagOf = ({ route: { kind, metadata } }: Way) =>
    [
      kind,
      ...((metadata.namespace ?? survey.namespace) === survey.namespace ? [] : [metadata.namespace]),
      metadata.name,
    ].join('/');
  const isNamed = (way: Way, text: string) => flagOf(way).toLowerCase() === text.toLowerCase();
  const stray = named.find(text => !ways.some(way => isNamed(way, text)));
  if (stray !== undefined) {
    const options = ways.map(way => `--route ${flagOf(way)}`);
    return E.left(
      `found no route ${stray} to ${target}${options.length > 0 ? `. Pass ${anyOf(options)}.` : ', nor any other'}`,
    );
  }
  return E.right(ways.filter(way => named.length === 0 || named.some(text => isNamed(way, text))));
}

function stableAmong(
  services: readonly AppService[],
  ways: readonly Way[],
  choices: Choices,
): E.Either<string, AppService> {
  const routed = distinct(ways.map(({ service }) => service));
  const given = services.filter(({ name }) => name === choices.service);
  const candidates = likeliest([given, routed].find(some => some.length > 0) ?? services);
  const [stable] = candidates;
  if (!stable)
    return E.left(
      "blue-green switches a Service, and none selects the app's pods. Add one, or pass --strategy canary.",
    );
  if (candidates.length > 1) {
    const options = candidates.map(({ name }) => `--service ${name}`);
    return E.left(
      `several Services ${routed.length > 0 ? 'have routes' : "select the app's pods"}, and a Rollout steers one. Pass ${anyOf(options)}.`,
    );
  }
  const instead = choices.strategy === 'canary' ? BY_PODS : `--strategy canary ${BY_PODS}`;
  return stable.objection
    ? E.left(
        `cannot point Service ${stable.name} at one revision: it ${stable.objection}. Give the app a Service of its own, or pass ${instead}.`,
      )
    : E.right(stable);
}

/** Those of a controller that is none of our routers. */
function unknownIngresses(survey: Survey, { name }: AppService, known: readonly Way[]): Authored[] {
  const leadsThere = (value: unknown): boolean =>
    typeof value === 'object' &&
    value !== null &&
    (valueAt(value, ['service', 'name']) === name || Object.values(value).some(leadsThere));
  return neighbours(survey, INGRESSES)
    .map(({ object }) => object)
    .filter(ingress => leadsThere(ingress.spec) && !known.some(({ route }) => route === ingress));
}

function byShareOfPods(survey: Survey, services: readonly AppService[], { router }: Choices): Traffic {
  const unknown = services.flatMap(service => unknownIngresses(survey, service, []));
  const where = survey.source === 'files' ? ' in these files' : '';
  const cause =
    services.length === 0
      ? `No Service${where} selects its pods`
      : unknown.length > 0
        ? `Glidepath cannot tell that it can weigh ${allOf(unknown.map(titleOf))}`
        : `No route${where} leads to ${anyOf(services.map(({ object }) => titleOf(object)))}`;
  return {
    warnings: [],
    notes: [
      ...sayIf(router !== NONE, `${cause}, so the canary's share of the pods is its share of the work.`),
      ...(router !== NONE ? confinedNotes(survey) : []),
    ],
  };
}
