/** What the dashboard shows of one Rollout. Times are epoch milliseconds. */
import type { State, Strategy } from './fleet.js';

/** A part of the screen, or else a sentence that says why it is not there, such as a missing right. */
export type Part<T> = { readonly value: T } | { readonly missing: string };

export interface Release {
  readonly namespace: string;
  readonly name: string;
  readonly strategy: Strategy;
  readonly state: State;
  readonly pods: { readonly available: number; readonly desired: number };
  /** The StatefulSet that runs its pods, if one does. Each `traffic` below is then a share of the pods. */
  readonly statefulSet?: string;
  /** What deploys its spec, such as `Argo CD application shop`. */
  readonly deployer?: string;
  readonly why: Why;
  readonly group?: GroupShown;
  /** The canary's steps, or the stages of a blue-green update, and then the end. */
  readonly timeline: readonly Stage[];
  /** Newest first. Those that have pods or a role, and an experiment's. */
  readonly revisions: Part<readonly RevisionShown[]>;
  /** There is none for a first deploy. */
  readonly comparison?: Part<Comparison>;
  /** Those of the current revision, newest first. An experiment's are among them. */
  readonly analyses: Part<readonly Analysis[]>;
  readonly experiments: Part<readonly ExperimentShown[]>;
  readonly podList: Part<readonly PodShown[]>;
  /** Newest first. */
  readonly events: Part<readonly EventShown[]>;
  /** Newest first. */
  readonly history: Part<readonly AttemptShown[]>;
  /** Sentences to show with a part that is there but not whole, such as a list that is cut. */
  readonly remarks?: Partial<
    Readonly<Record<'comparison' | 'analyses' | 'experiments' | 'podList' | 'events' | 'history', string>>
  >;
}

export interface GroupShown {
  readonly release?: string;
  /** The other members. `standing` is a sentence. */
  readonly peers: readonly {
    readonly name: string;
    readonly isVisible: boolean;
    readonly standing: string;
  }[];
}

/** What `explain` says, in whole sentences. */
export interface Why {
  /** Such as `Waiting for someone to promote it.` */
  readonly headline: string;
  readonly since?: number;
  readonly causes: readonly string[];
  readonly next?: { readonly what: string; readonly at?: number };
  readonly notes: readonly string[];
  /** Command lines that help, for what the dashboard has no button. */
  readonly advice: readonly { readonly purpose: string; readonly command: string }[];
}

export interface Stage {
  /** A canary step's number, from 1. */
  readonly number?: number;
  readonly kind: 'traffic' | 'pods' | 'pause' | 'analysis' | 'experiment' | 'plugin' | 'hook' | 'finish';
  /** Such as `20% of traffic` or `Pause 10m`. */
  readonly title: string;
  /** Such as the names of its templates. */
  readonly detail?: string;
  /** `failed` is where an update was aborted or timed out. With no update open, all are `planned`. */
  readonly progress: 'done' | 'current' | 'failed' | 'ahead' | 'planned';
  /** It is `done` without having run, as by a full promote or a fast rollback. */
  readonly isSkipped?: true;
  /** A hook that follows the update's end, so its failure is not where that stopped. */
  readonly isAside?: true;
  /** The percentage of traffic that the new revision has in this stage. */
  readonly traffic: number;
  /** Of a current stage that lasts a set time. */
  readonly clock?: { readonly from: number; readonly until: number };
}

export interface RevisionShown {
  /** The name of its ReplicaSet or ControllerRevision. */
  readonly name: string;
  readonly revision?: number;
  /** Such as `stable`, `canary`, `active`, `preview`, `aborted`, or an experiment's template. */
  readonly roles: readonly string[];
  readonly side: 'stable' | 'new' | 'other';
  readonly images: readonly string[];
  /** A percentage. */
  readonly traffic: number;
  readonly pods: { readonly available: number; readonly desired: number };
  readonly scaleDownAt?: number;
}

/** The pod template beside the stable one, or with no update open, beside the one that it replaced. */
export interface Comparison {
  /** Such as `revision 4 (stable)`. */
  readonly from: string;
  readonly to: string;
  readonly changes: readonly Change[];
}

export interface Change {
  readonly field: string;
  /** Undefined on the side that lacks the field. What looks like a credential is `*****`. */
  readonly before?: string;
  readonly after?: string;
}

export interface Analysis {
  readonly name: string;
  /** Such as `Step 3`, `Background` or `Before promotion`. */
  readonly purpose: string;
  readonly state: State;
  readonly message?: string;
  readonly metrics: readonly Metric[];
}

export interface Metric {
  readonly name: string;
  readonly state: State;
  readonly isDryRun?: true;
  /** Such as `1 failed, 2 of 5 passed`. */
  readonly tally: string;
  /** Each as a sentence, such as `Passes if result[0] < 0.05`. */
  readonly conditions: readonly string[];
  /** Lines to draw. A condition that is no plain comparison with a number has none. */
  readonly thresholds: readonly Threshold[];
  /** Oldest first. */
  readonly measurements: readonly MeasurementShown[];
  /** Of a comparison that has counted requests on both sides. */
  readonly standing?: Standing;
}

export interface Standing {
  /** Such as `Canary` and `0.5% (3 of 600)`. */
  readonly rates: readonly { readonly side: string; readonly text: string }[];
  /** How far the evidence has come towards each verdict, from 0 to 1. */
  readonly evidence: readonly { readonly towards: string; readonly share: number; readonly text: string }[];
  readonly timesOutAt?: number;
  /** The latest measurement says no more than this. */
  readonly isWhole?: true;
}

export interface Threshold {
  readonly value: number;
  /** The side of the line on which a value does not pass. */
  readonly failsIf: 'above' | 'below';
  /** Such as `must be < 0.05`. */
  readonly label: string;
}

export interface MeasurementShown {
  readonly at: number;
  readonly state: State;
  /** The finite numbers that its condition judged, one for each series. */
  readonly points: readonly number[];
  /** The value as it was stored, or else its message. */
  readonly text: string;
}

export interface ExperimentShown {
  readonly name: string;
  readonly state: State;
  readonly message?: string;
  readonly clock?: { readonly from: number; readonly until: number };
  readonly templates: readonly {
    readonly name: string;
    readonly state: State;
    readonly images: readonly string[];
    readonly pods: { readonly available: number; readonly desired: number };
  }[];
}

export interface PodShown {
  readonly name: string;
  readonly revision?: number;
  /** Its label is the status that `kubectl get pods` gives. */
  readonly state: State;
  /** Such as `1/2`. */
  readonly ready: string;
  readonly restarts: number;
  readonly createdAt?: number;
}

export interface EventShown {
  readonly at: number;
  readonly isWarning: boolean;
  readonly reason: string;
  /** Such as `Pod web-5d9c7-x2k4q`. */
  readonly object: string;
  readonly message: string;
  readonly count: number;
}

export interface AttemptShown {
  readonly revision: number;
  readonly state: State;
  readonly images: readonly string[];
  readonly startedAt?: number;
  readonly endedAt?: number;
  /** Sentences: why it was aborted, its change cause, and what its metrics found. */
  readonly facts: readonly string[];
  readonly commands: readonly {
    readonly at?: number;
    /** Such as `abort at step 2`. */
    readonly what: string;
    readonly by?: string;
    readonly reason?: string;
  }[];
}
