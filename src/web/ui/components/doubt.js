// What is known of a call that may have arrived, and where to find out.

import { fullTime, withLocalTimes } from '../lib/clock.js';
import { facts, h } from '../lib/dom.js';
import { sentence } from '../lib/text.js';

/** @import {Doubt} from '../lib/types.js' */

/** @param {Doubt} doubt */
export const doubtFacts = (doubt) =>
  facts(
    [
      ['Where to look', doubt.where],
      [doubt.reference_name, doubt.reference && h('code', {}, doubt.reference)],
      ['Left', doubt.left_at && fullTime(doubt.left_at)],
      [
        'Left again',
        doubt.calls > 1 && `${doubt.calls} calls in all, the last at ${fullTime(doubt.last_left_at)}`,
      ],
      ['Problem', doubt.why && withLocalTimes(sentence(doubt.why))],
    ],
    'doubt',
  );
