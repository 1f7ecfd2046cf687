import { standIn } from '../../unit/integrations/stand-in.js';

/** The AnalysisTemplate `check`, which asks a loopback server each second for the `verdict` that a test sets. */
export async function scriptedCheck(verdict: 'pass' | 'fail' | 'unsure', limits = {}) {
  const check = { verdict };
  const server = await standIn(() => ({ body: check }));
  const metric = {
    name: 'verdict',
    interval: '1s',
    successCondition: 'result.verdict == "pass"',
    failureCondition: 'result.verdict == "fail"',
    provider: { web: { url: `${server.url}/?service={{args.service}}&hash={{args.hash}}` } },
    ...limits,
  };
  const template = {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'AnalysisTemplate',
    metadata: { name: 'check' },
    spec: { args: ['service', 'hash'].map(name => ({ name, value: 'none' })), metrics: [metric] },
  };
  return Object.assign(check, server, { template });
}
