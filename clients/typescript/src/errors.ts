/** The base of all this client's errors. The message names the cause and the remedy. */
export class PensyveError extends Error {
  override name = "PensyveError";
  /** The HTTP status, if there was a reply. */
  readonly status: number | undefined;
  /** The seconds that the gateway asked to wait. */
  readonly retryAfter: number | undefined;

  constructor(message: string, details: ErrorOptions & { status?: number; retryAfter?: number } = {}) {
    super(message, details);
    this.status = details.status;
    this.retryAfter = details.retryAfter;
  }
}

/** An argument is malformed, unknown or past a limit. */
export class InvalidInput extends PensyveError {
  override name = "InvalidInput";
}

/** The key is missing or wrong, or its role does not cover the operation. */
export class NotAllowed extends PensyveError {
  override name = "NotAllowed";
}

/** Nothing that the caller can see has this id. */
export class NotFound extends PensyveError {
  override name = "NotFound";
}

/** The thing has changed, such as a memory that was corrected already. */
export class StateConflict extends PensyveError {
  override name = "StateConflict";
}

/** The same call may work later. A write may or may not have happened. */
export class Unavailable extends PensyveError {
  override name = "Unavailable";
}

export class RateLimited extends Unavailable {
  override name = "RateLimited";
}

export class TimedOut extends Unavailable {
  override name = "TimedOut";
}

const BY_STATUS: Partial<Record<number, typeof PensyveError>> = {
  400: InvalidInput,
  401: NotAllowed,
  403: NotAllowed,
  404: NotFound,
  409: StateConflict,
  413: InvalidInput,
  429: RateLimited,
  502: Unavailable,
  503: Unavailable,
  504: Unavailable,
};

/** A proxy's refusal has no JSON body. */
export function refusal({ status, headers }: Response, body: { error?: unknown } | undefined): PensyveError {
  const message =
    typeof body?.error === "string" ? body.error : `the reply (HTTP ${status}) is not a gateway's; check the URL`;
  const retryAfter = Number(headers.get("Retry-After")) || undefined;
  return new (BY_STATUS[status] ?? PensyveError)(message, { status, retryAfter });
}
