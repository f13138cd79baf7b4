// Finds the server and the token. No error quotes either, since a secret may be in the wrong place.

import { existsSync, readFileSync } from 'node:fs';

import { BadInput } from './errors.js';

export interface Server {
  url: URL;
  token: string;
}

export function findServer(url: string | undefined, token: string | undefined): Server {
  const { OUTBOX_URL, OUTBOX_TOKEN, OUTBOX_DRILL } = process.env;
  // The drill runs a job twice, and must not reach production through an address that the job has built in.
  if (OUTBOX_DRILL === '1') url = token = undefined;
  if ((url ?? token ?? OUTBOX_URL ?? OUTBOX_TOKEN ?? OUTBOX_DRILL) === undefined) {
    url = readDevFile('web-url');
    token = readDevFile('agent-token');
  }
  url = (url ?? OUTBOX_URL)?.trim();
  token = (token ?? OUTBOX_TOKEN)?.trim();
  if (!url) throw new BadInput('no server: pass url, set OUTBOX_URL, or start `outbox dev` in this folder');
  if (!token) throw new BadInput('no token: pass token, or set OUTBOX_TOKEN');
  if (!/^[!-~]+$/.test(token)) {
    throw new BadInput("the token holds a space, or a character that isn't printable ASCII");
  }
  if (!/^https?:\/\/[^@?#\s]+$/i.test(url) || !URL.canParse(url)) {
    throw new BadInput('the URL must be like https://outbox.example.com, with no login or query');
  }
  return { url: new URL(url), token };
}

function readDevFile(name: string): string | undefined {
  const path = `.outbox/${name}`;
  return existsSync(path) ? readFileSync(path, 'utf8') : undefined;
}
