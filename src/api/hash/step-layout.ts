/** A canary step as each version of Argo Rollouts hashes it, in the notation of layout.ts. */
import { layoutOf } from './layout.js';
import { POD_LAYOUT } from './pod-layout.js';

const STEPS = {
  CanaryStep: `
    setWeight:*int32 pause:*RolloutPause experiment:*RolloutExperimentStep analysis:*RolloutAnalysis
    setCanaryScale:*SetCanaryScale setHeaderRoute:*SetHeaderRoute setMirrorRoute:*SetMirrorRoute
    plugin:*PluginStep`,
  RolloutPause: 'duration:*IntOrString',
  RolloutExperimentStep: `
    templates!:[]RolloutExperimentTemplate duration analyses:[]ExperimentAnalysis
    dryRun:[]DryRun analysisRunMetadata:AnalysisRunMetadata scaleDownDelaySeconds:*int32`,
  RolloutExperimentTemplate: `
    name! specRef! replicas:*int32 metadata:PodTemplateMetadata selector:*LabelSelector weight:*int32
    service:*TemplateService`,
  PodTemplateMetadata: 'labels:{}string annotations:{}string',
  TemplateService: 'name',
  ExperimentAnalysis: `
    name! templateName! clusterScope:*bool args:[]AnalysisRunArgument requiredForCompletion:bool`,
  AnalysisRunArgument: 'name! value valueFrom:*ArgumentValueFrom',
  ArgumentValueFrom: 'podTemplateHashValue:*string fieldRef:*FieldRef',
  FieldRef: 'fieldPath!',
  DryRun: 'metricName!',
  AnalysisRunMetadata: 'labels:{}string annotations:{}string',
  RolloutAnalysis: `
    templates:[]AnalysisTemplateRef args:[]AnalysisRunArgument dryRun:[]DryRun
    measurementRetention:[]MeasurementRetention analysisRunMetadata:*AnalysisRunMetadata`,
  AnalysisTemplateRef: 'templateName! clusterScope:*bool',
  MeasurementRetention: 'metricName! limit!:int32',
  SetCanaryScale: 'weight:*int32 replicas:*int32 matchTrafficWeight:bool',
  SetHeaderRoute: 'name match:[]HeaderRoutingMatch',
  HeaderRoutingMatch: 'headerName! headerValue!:*StringMatch',
  StringMatch: 'exact prefix regex',
  SetMirrorRoute: 'name! match:[]RouteMatch percentage:*int32',
  RouteMatch: 'method:*StringMatch path:*StringMatch headers:{}StringMatch',
  PluginStep: 'name! config:Json',
};

export const STEP_LAYOUT = layoutOf(STEPS, POD_LAYOUT);

/** 1.7 and 1.8 left out `clusterScope: false`, and wrote an analysis's metadata even when it had none. */
const STEP_LAYOUT_1_8 = layoutOf(
  {
    RolloutAnalysis: STEPS.RolloutAnalysis.replace('*AnalysisRunMetadata', 'AnalysisRunMetadata'),
    AnalysisTemplateRef: STEPS.AnalysisTemplateRef.replace('*bool', 'bool'),
    ExperimentAnalysis: STEPS.ExperimentAnalysis.replace('*bool', 'bool'),
  },
  STEP_LAYOUT,
);

/** In 1.6 an experiment had no such metadata. */
const STEP_LAYOUT_1_6 = layoutOf(
  {
    RolloutExperimentStep: STEPS.RolloutExperimentStep.replace(
      ':AnalysisRunMetadata',
      ':*AnalysisRunMetadata',
    ),
  },
  STEP_LAYOUT_1_8,
);

export const OLDER_STEP_LAYOUTS = [STEP_LAYOUT_1_8, STEP_LAYOUT_1_6];
