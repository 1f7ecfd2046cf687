export default async function tearDown() {
  await globalThis.stopSandbox();
}
