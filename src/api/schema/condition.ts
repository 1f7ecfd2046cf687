import { object, orNull, required, text, time } from './codec.js';

export const condition = (types: string) =>
  object('One fact about the object.', {
    type: required(text(types)),
    status: required(text('True, False or Unknown.')),
    reason: required(text('The cause, as one word for programs.')),
    message: required(text('The cause, for people.')),
    lastUpdateTime: orNull(time('When this condition last changed in any way.')),
    lastTransitionTime: orNull(time('When its status last changed.')),
  });
