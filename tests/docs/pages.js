// The manual as data: its pages, their fenced examples, and the prose around those.

import { readdirSync, readFileSync } from 'node:fs';

const FENCE = /^```(\w*)\n([^]*?)^```$/gm;

export const PAGES = [
  'README.md',
  ...['docs', 'docs/internals'].flatMap((folder) =>
    readdirSync(folder)
      .filter((name) => name.endsWith('.md'))
      .map((name) => `${folder}/${name}`),
  ),
];

export function examples(page, ...languages) {
  return [...readFileSync(page, 'utf8').matchAll(FENCE)]
    .map(([, language, text]) => ({ language, text }))
    .filter(({ language }) => languages.includes(language));
}

export function prose(page) {
  return readFileSync(page, 'utf8').replace(FENCE, '');
}

export function codeSpans(page) {
  return [...prose(page).matchAll(/`([^`]+)`/g)].map(([, code]) => code.replaceAll('\n', ' '));
}

export function links(page) {
  return [...prose(page).matchAll(/\]\(([^)\s]+)\)/g)].map(([, target]) => target);
}

/** The headings' anchors, as GitHub spells them. */
export function anchors(page) {
  return [...prose(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}
