import { ANALYSIS, args } from './analysis.js';
import { fields, kept, only, selector } from './censor.js';
import { message } from './messages.js';
import { podMetadata } from './metadata.js';
import { conditions, podTemplate } from './pods.js';

export const experimentSpec = fields({
  ...ANALYSIS,
  ...kept('duration scaleDownDelaySeconds progressDeadlineSeconds terminate'),
  templates: fields({
    ...kept('name replicas specRef weight minReadySeconds'),
    service: only('name'),
    metadata: podMetadata,
    selector,
    template: podTemplate,
  }),
  analyses: fields({ ...kept('name templateName clusterScope requiredForCompletion'), args }),
});

export const experimentStatus = fields({
  ...kept('phase availableAt'),
  message,
  conditions,
  templateStatuses: fields({
    ...kept(`name status lastTransitionTime replicas updatedReplicas readyReplicas availableReplicas
      podTemplateHash collisionCount serviceName`),
    message,
  }),
  analysisRuns: fields({ ...kept('name analysisRun phase'), message }),
});
