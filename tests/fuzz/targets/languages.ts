import { checkExpression, evaluateExpression } from '../../../src/expression/expr/index.js';
import { findJsonPath } from '../../../src/expression/jsonpath/index.js';
import { renderTemplate } from '../../../src/expression/template/index.js';
import * as grammar from '../grammar.js';
import { mutateText } from '../mutate.js';
import { outcomeOf, type Target } from '../target.js';

const variables = { x: grammar.DATA };
const now = Date.UTC(2030, 0, 1);

const language = (write, longest: number, run): Target<string> => ({
  make: dice => (dice.chance(1 / 3) ? mutateText(dice, write(dice), longest) : write(dice)),
  run: source => outcomeOf(run(source)),
});

export const expression = language(grammar.expression, 9000, source => {
  outcomeOf(checkExpression(source));
  return evaluateExpression(source, variables, { now });
});

export const jsonPath = language(grammar.jsonPath, 9000, source => findJsonPath(source, grammar.DATA));

export const template = language(grammar.template, 90_000, source =>
  renderTemplate(source, variables, { now }),
);
