// Jest's Node environment, with an ordinary global object. Jest's own is a proxy, which makes each mention of
// `Object`, `Array` or `undefined` a call into C++, and the simulation twice as slow.
import { TestEnvironment } from 'jest-environment-node';
import { setFlagsFromString } from 'node:v8';
import vm from 'node:vm';

// Each test file loads its own copy of the code, so optimising all that gets warm costs more than it saves.
// Later versions are faster as they are.
if (process.versions.node.startsWith('20.')) {
  setFlagsFromString('--no-turbo-inlining');
  setFlagsFromString('--interrupt-budget=1000000');
}

export default class PlainGlobals extends TestEnvironment {
  constructor(...args) {
    // Jest has no setting for how the context is made.
    const { createContext } = vm;
    vm.createContext = () => createContext(vm.constants.DONT_CONTEXTIFY);
    try {
      super(...args);
    } finally {
      vm.createContext = createContext;
    }
  }
}
