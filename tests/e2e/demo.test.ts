import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const STORY = /2\. v2[^]*Healthy[^]*3\. v3[^]*v2 ●{6}.*31.0%[^]*Degraded[^]*the same 6 pods/;

const demo = async env =>
  (await promisify(execFile)(process.execPath, ['dist/glidepath.js', 'demo'], { env })).stdout;

test('the demo ships a good release and rolls a bad one back, on a real control plane', async () => {
  const output = await demo(process.env);
  expect(output).toContain('a real Kubernetes control plane');
  expect(output).toMatch(STORY);
}, 300_000);

test('on a machine that can get no control plane, the demo runs in memory and says so', async () => {
  const empty = mkdtempSync(join(tmpdir(), 'glidepath-demo-'));
  try {
    const output = await demo({ PATH: empty, HOME: empty, GLIDEPATH_CACHE_DIR: empty });
    expect(output).toContain('runs on the in-memory cluster');
    expect(output).toMatch(STORY);
  } finally {
    rmSync(empty, { recursive: true });
  }
}, 60_000);
