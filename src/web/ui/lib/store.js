// State that all views share: who is signed in, the latest status, and the destinations.

import { get } from './api.js';

/** @import {Destination, Status} from './types.js' */

const SHAPES_MAX_AGE_MS = 30_000;

export const store = {
  reviewer: '',
  /** @type {?Status} */
  status: null,
  /** @type {Destination[]} */
  destinations: [],
  /** @type {Record<string, number>} Digits after the point, for currencies that don't have two. */
  exponents: {},
  /** @type {Record<string, string[]>} The states from which each verb may be allowed. */
  verbStates: {},
  /** @type {string[]} */
  eventTypes: [],
};

let shapesReadAt = 0;

/** @param {string} name */
export const destinationOf = (name) => store.destinations.find((destination) => destination.name === name);

/** Its entry in the latest status. @param {string} name */
export const destinationStatus = (name) => store.status?.destinations.find((entry) => entry.name === name);

/** Whether a pause covers the action, whatever its state. @param {{agent: string, destination: string}} action */
export const isPaused = ({ agent, destination }) =>
  Boolean(
    store.status?.paused.some(
      (pause) => (pause.agent ?? agent) === agent && (pause.destination ?? destination) === destination,
    ),
  );

export async function refreshStore() {
  /** @type {Status} */
  const status = await get('/v1/status');
  if (
    Date.now() - shapesReadAt > SHAPES_MAX_AGE_MS ||
    !status.destinations.every(({ name }) => destinationOf(name))
  ) {
    const {
      destinations,
      exponents,
      verb_states: verbStates,
      event_types: eventTypes,
    } = await get('/v1/destinations');
    Object.assign(store, { destinations, exponents, verbStates, eventTypes });
    shapesReadAt = Date.now();
  }
  store.status = status;
}
