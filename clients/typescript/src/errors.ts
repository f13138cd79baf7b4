// The errors, and which SQLSTATE stands for which.

export class OutboxError extends Error {
  override readonly name: string = 'OutboxError';
  /** The SQLSTATE, where there was one. */
  readonly code: string | undefined;
  /** The HTTP status, where there was one. */
  readonly status: number | undefined;

  constructor(message: string, details: { code?: string; status?: number; cause?: unknown } = {}) {
    super(message, details);
    this.code = details.code;
    this.status = details.status;
  }
}

/** An argument or a setting is wrong, or a guard refused the payload. */
export class BadInput extends OutboxError {
  override readonly name = 'BadInput';
}

/** There is no such key or destination. */
export class NotFound extends OutboxError {
  override readonly name = 'NotFound';
}

/** The state of the action or step doesn't allow it. */
export class TooLate extends OutboxError {
  override readonly name = 'TooLate';
}

/** The action has changed since the etag was read. */
export class Stale extends OutboxError {
  override readonly name = 'Stale';
}

/** The key names another action. */
export class KeyCollision extends OutboxError {
  override readonly name = 'KeyCollision';
}

/** The token is unknown or revoked. */
export class Unauthorized extends OutboxError {
  override readonly name = 'Unauthorized';
}

/** The caller isn't allowed to do this. */
export class Forbidden extends OutboxError {
  override readonly name = 'Forbidden';
}

/** Outbox gave no answer in time, and the call changed nothing. */
export class Unavailable extends OutboxError {
  override readonly name = 'Unavailable';
}

/** The call may or may not have taken effect. Never answer this with a new key. */
export class OutcomeUnknown extends OutboxError {
  override readonly name = 'OutcomeUnknown';
}

/** Another run is doing the step. */
export class StepBusy extends OutboxError {
  override readonly name = 'StepBusy';
}

/** An earlier run was cut off in the step, and `once` forbids another. */
export class StepAbandoned extends OutboxError {
  override readonly name = 'StepAbandoned';
}

/** Another run has taken the step over, or soon may. */
export class LeaseLost extends OutboxError {
  override readonly name = 'LeaseLost';
}

const BY_CODE = new Map<string, typeof OutboxError>([
  ['OB001', BadInput],
  ['OB002', NotFound],
  ['OB003', TooLate],
  ['OB004', Stale],
  ['OB005', KeyCollision],
  ['28000', Unauthorized],
  ['42501', Forbidden],
]);

export function errorClass(code = ''): typeof OutboxError | undefined {
  // PostgreSQL's own classes for data that it can't take, and for its limits.
  return /^(22|54)/.test(code) ? BadInput : BY_CODE.get(code);
}
