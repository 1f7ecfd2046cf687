import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { EXPERIMENT_AVAILABLE_AT, POD_HASH_LABEL } from '../../../src/api/names.js';
import { ANALYSIS_RUNS, REPLICA_SETS } from '../../../src/api/resources.js';
import { analysis, Lab } from './lab.js';

const required = { duration: '1m', analyses: [analysis({ requiredForCompletion: true })] };

test('the pods of the example hash as they do under Argo Rollouts', () => {
  const { templates } = parseAllDocuments(readFileSync('examples/experiment.yaml', 'utf8'))[1].toJS().spec;
  const lab = new Lab({ templates }).after(1);
  const hashes = templates.map(
    ({ name }) => lab.get(REPLICA_SETS, `ex-${name}`).metadata.labels[POD_HASH_LABEL],
  );
  expect(hashes).toEqual(['c968fc478', '55d58b64f9']);
});

test('a run that Argo Rollouts made, and had yet to name in status, is carried on', () => {
  const lab = new Lab(required)
    .after(10)
    .edit({ status: { analysisRuns: [{ name: 'check', analysisRun: '', phase: '' }] } });
  lab.update(ANALYSIS_RUNS, 'ex-check', { metadata: { annotations: { [EXPERIMENT_AVAILABLE_AT]: null } } });
  lab.after(1).report({ phase: 'Successful' }).after(1);
  expect([lab.passed, lab.names(ANALYSIS_RUNS)]).toEqual([true, ['ex-check']]);
});

test('pods that Argo Rollouts removed after the duration stay away while the required analysis ends', () => {
  const lab = new Lab(required)
    .after(70)
    .update(REPLICA_SETS, 'ex-a', { spec: { replicas: 0 } })
    .after(700);
  expect([lab.status.phase, lab.get(REPLICA_SETS, 'ex-a').spec.replicas]).toEqual(['Running', 0]);
  expect(lab.report({ phase: 'Successful' }).after(1).passed).toBe(true);
});
