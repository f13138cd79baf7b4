// The shapes that the page's modules share. Only the type checker reads this file.

/**
 * @typedef {any} Json A value from json.js: its numbers are `Digits`.
 * @typedef {Record<string, string>} Params The part of the address after the view's name.
 * @typedef {'approve' | 'hold' | 'send_back' | 'cancel' | 'requeue' | 'replace' | 'resolve'} BulkVerb
 * @typedef {{code: string, message: string, twin?: string}} Flag
 * @typedef {{id: number, at: string, key: ?string, type: string, actor: string, run: ?string, detail: Json,
 *            summary?: ?string}} LogEvent
 * @typedef {{revision: number, at: string, actor: string, payload: Json}} Revision
 * @typedef {{number: number, passed_at: ?string, finished_at: ?string, outcome: ?string, error: ?string,
 *            reference: ?string}} Attempt
 * @typedef {{summary: string, settling: boolean, left_at: ?string, reference: ?string, reference_name: string,
 *            why: ?string, where: string, calls: number, last_left_at: string, arrived: boolean}} Doubt
 * @typedef {{address: ?string, status: string, permanent: boolean, diagnostic: string}} Bounce
 * @typedef {{verb: string, by: string, at: string, note: ?string}} Decision
 * @typedef {{key: string, destination: string, state: string, agent: string, run: ?string, reason: ?string,
 *            revision: number, flags: Flag[], error: ?string, edited: boolean, summary: string, created_at: string,
 *            release_at: string, expires_at: ?string, sent_at: ?string, doubt_since: ?string, settled_by: ?string,
 *            blocked_by: string[], warnings: string[], amount: ?string, paused: boolean, stranded: boolean,
 *            etag: string, not_before: ?string, correction_refused: boolean, allowed_verbs: string[],
 *            review: ?Decision, approvals: {needed: number, by: string[]}, notified: ?{at: string, via: string},
 *            awaits_notice: boolean, title: ?string, recipients: ?{first: string, count: number},
 *            finished_at: ?string, reported: ?('bounced' | 'complained'), tool?: ?string}} Outline
 * @typedef {Pick<Outline, 'key' | 'state' | 'etag' | 'revision' | 'release_at' | 'blocked_by' | 'flags' | 'warnings' |
 *            'error' | 'allowed_verbs' | 'review' | 'approvals' | 'awaits_notice'>} Receipt
 * @typedef {{actions: {key: string, state: string}[], more: boolean}} Relatives
 * @typedef {{kind: string, title: ?string, when: ?string, starts_at: ?string, repeats: ?string, location: ?string,
 *            url: ?string, organizer: ?string, guests: string[], description: ?string}} CalendarEvent
 * @typedef {?{method: string, events: CalendarEvent[]}} Calendar
 * @typedef {Outline & {payload: Json, calendar?: Calendar}} Twin
 * @typedef {{name: string, title: ?string, description: ?string}} ListedTool
 * @typedef {Outline & {format: ?string, payload: Json, mail?: number, calendar?: Calendar,
 *            listed_tool?: ?ListedTool}} Content `mail` is a mail's place in its batch.
 * @typedef {Content & {result: Json, doubt: ?Doubt, twin: ?Twin, correction: ?{at: string, by: string, payload: Json},
 *            revisions: Revision[], attempts: Attempt[], events: LogEvent[], editors: {by: string}[], bounces: Bounce[],
 *            lookalikes: Relatives, children: Relatives, outside_recipients: {field: string, address: string}[]}} Action
 * @typedef {{name: string, type: string, required?: boolean, description?: string, allowed?: string[]}} FieldSpec
 * @typedef {{field?: string, currency_field?: string, currency?: string, unit?: 'major',
 *            exponents?: Record<string, number>}} AmountSpec
 * @typedef {{name: string, kind: string, hold_seconds: number, approval_required: boolean, down_since: ?string,
 *            stranded: boolean, removed: boolean, lookup_wrong?: ?string, description: ?string, may_review?: boolean,
 *            down_error: ?string, down_until: ?string, down_as_asked: ?boolean, mailbox_problem?: ?string,
 *            amount?: ?AmountSpec, shape?: {format?: string, fields?: FieldSpec[], amount_format?: AmountSpec}}} Destination
 * @typedef {{id: string, at: string, destination: ?string, agent: ?string, actor: string, reason: ?string,
 *            may_resume: boolean}} Pause
 * @typedef {{now: string, attention: number, exact: boolean, agents: string[], paused: Pause[], dispatcher: {alive: boolean},
 *            notice_problem: ?string, destinations: Destination[]}} Status
 */

/**
 * What a tab of the page shows. main.js lists the views.
 * @typedef {object} View
 * @property {HTMLElement} node
 * @property {(params: Params) => void} show Called whenever the address changes; `refresh` follows.
 * @property {() => Promise<void>} refresh Called every few seconds.
 * @property {() => void} focus Called when it takes another view's place.
 * @property {Record<string, () => void>} keys Shortcuts, by `KeyboardEvent.key`.
 * @property {() => void} [leave]
 */

export {};
