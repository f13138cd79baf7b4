// A client for Outbox. Start with the class `Outbox`.

export { Outbox } from './client.js';
export {
  BadInput,
  Forbidden,
  KeyCollision,
  LeaseLost,
  NotFound,
  OutboxError,
  OutcomeUnknown,
  Stale,
  StepAbandoned,
  StepBusy,
  TooLate,
  Unauthorized,
  Unavailable,
} from './errors.js';
export { ExactNumber, type Json, type Stored } from './json.js';
export type * from './types.js';
