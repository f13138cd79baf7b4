// `outbox setup`, `outbox secret`, and the commands that an operator runs beside the services.

import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { before, describe, test } from 'node:test';
import { promisify } from 'node:util';

import { until } from '../support/dev.js';
import {
  as,
  attempt,
  boot,
  CONFIG,
  configure,
  json,
  orders,
  PORT,
  read,
  refused,
  sh,
  sql,
  wipe,
} from './machine.js';

const RESTARTS = ['restart outbox.service', 'restart outbox-web.service'];
const OWNER = `postgresql://shop:hush-hush@localhost:${PORT}/shop`;
const destination = (name) => `
[destinations.${name}]
kind = "command"
command = ["/bin/true"]
hold = "0s"
env = { KEY = { credential = "${name}" } }
`;
const held = (unit, name) => `/run/credentials/${unit}.service/${name}`;
const findings = (result, verdict) =>
  JSON.parse(result.out).findings.filter((finding) => finding.verdict === verdict);

async function sends(url, key, to) {
  sh(`outbox enqueue ${key} ${to} --payload '{}' --database '${url}'`);
  await until(
    () => sh(`psql '${url}' -XAtc "SELECT state FROM outbox.actions WHERE key = '${key}'"`) === 'sent',
  );
}

before(boot);

let first;

describe("on this machine's PostgreSQL", () => {
  before(wipe);

  test('nothing changes without a yes, or for another user', () => {
    assert.match(sh('outbox setup --dry-run'), /Create the database outbox on this machine \(port 5544\)/);
    assert.equal(refused('outbox setup', /add --yes/).status, 2);
    assert.match(attempt(`script -qec 'outbox setup' /dev/null`, 'n\n').out, /nothing was changed/);
    refused(`${as('postgres')} outbox setup --yes`, /needs root/);
    refused('outbox setup --yes --config /run/other.toml', /the services read/);
    assert.equal(existsSync('/etc/outbox'), false);
    assert.equal(sql("SELECT count(*) FROM pg_database WHERE datname = 'outbox'"), '0');
    assert.deepEqual(orders(), []);
  });

  test('a run that fails halfway is finished by the next, whose link and URL work', async () => {
    const squatter = createServer().listen(8640, '127.0.0.1');
    await once(squatter, 'listening');
    refused('umask 077; outbox setup --yes', /outbox-web didn't start.*8640/);
    await once(squatter.close(), 'close');
    first = json('outbox setup --yes');
    assert.deepEqual(first.plan, ['Start outbox-web', "Make a reviewer's token and an agent's login"]);
    const headers = { authorization: `Bearer ${first.sign_in_link.split('#token=')[1]}` };
    const status = await (await fetch(`${first.page_url}/v1/status`, { headers })).json();
    assert.equal(status.dispatcher.alive, true);
    assert.equal(sh(`${as('daemon')} psql '${first.agent_url}' -XAtc 'SELECT session_user'`), 'my-agent');
  });

  test('another run changes nothing, and says how to get a token and a URL', () => {
    orders();
    assert.match(sh('outbox setup'), /nothing to change[^]*outbox token create[^]*outbox login create/);
    assert.deepEqual(orders(), []);
  });

  test('root and postgres can run the commands, and a new URL works as printed', () => {
    for (const [name, prefix] of Object.entries({ one: '', two: as('postgres') })) {
      sh(
        ['migrate', 'status', 'list', `token create ${name} --role agent`]
          .map((words) => `${prefix} outbox ${words}`)
          .join('\n'),
      );
      const { out, err } = attempt(`${prefix} outbox login create ${name} --role agent`);
      assert.equal(err, '');
      assert.equal(sh(`psql '${out}' -XAtc 'SELECT session_user'`), name);
    }
  });

  test('a schema that has lost a grant is mended, though its version is right', () => {
    sql('REVOKE USAGE ON SCHEMA outbox FROM outbox_agent', 'outbox');
    sh(`outbox setup --yes; outbox status --database '${first.agent_url}'`);
    orders();
  });

  test('an upgrade migrates, and restarts both services', () => {
    sql("UPDATE outbox.schema_version SET api_hash = 'older'", 'outbox');
    const { plan, agent_url } = json('outbox setup --yes');
    assert.match(plan[0], /schema/);
    assert.equal(agent_url, null);
    assert.deepEqual(orders(), RESTARTS);
    sh('touch -d 2020-01-01 /run/prefix/bin/outbox');
    assert.deepEqual(json('outbox setup --yes').plan, ['Restart outbox', 'Restart outbox-web']);
    sh(`psql '${first.agent_url}' -Xc SELECT`);
  });
});

describe('secrets', () => {
  test('with the config first, the service restarts once it has them all', async () => {
    configure(destination('crm') + destination('tasks'));
    refused('outbox setup --yes', /outbox secret set crm/);
    orders();
    assert.match(attempt('outbox secret set crm', 'one\n').err, /not restarted.*outbox secret set tasks/);
    assert.deepEqual(orders(), []);
    assert.deepEqual(json('outbox secret set tasks', '\uFEFF two \r\n').restarted, ['outbox']);
    assert.equal(read(held('outbox', 'tasks')), ' two ');
    assert.equal(sh('stat -c %a /etc/outbox/credentials{,/tasks}'), '700\n600');
    assert.equal(existsSync(held('outbox-web', 'crm')), false);
    refused('outbox secret set crm --web', /the dispatcher's secret/, 'one');
    await sends(first.agent_url, 'k1', 'crm');
  });

  test('a new value restarts the service, unless someone has stopped it', () => {
    assert.deepEqual(json('outbox secret set crm', 'one').restarted, []);
    assert.deepEqual(json('outbox secret set crm', 'newer').restarted, ['outbox']);
    assert.equal(read(held('outbox', 'crm')), 'newer');
    sh('systemctl stop outbox.service');
    assert.deepEqual(json('outbox secret set crm', 'newest').restarted, []);
  });

  test("with the secret first, setup moves it to the web server once the config says that it is that one's", () => {
    sh(`openssl req -x509 -newkey ed25519 -nodes -days 90 -subj /CN=mail -keyout /run/key.pem -out /run/cert.pem
      outbox secret set smtp-key < /run/key.pem`);
    configure(`[web]\nsmtp_listen = "127.0.0.1:2525"\nsmtp_certificate = "/run/cert.pem"
smtp_key = { credential = "smtp-key" }\n`);
    sh('outbox setup --yes');
    assert.equal(read(held('outbox-web', 'smtp-key')), read('/run/key.pem'));
    assert.equal(existsSync(held('outbox', 'smtp-key')), false);
  });

  test('check passes as root, and tells another user what it left out', () => {
    const root = attempt('outbox check --json');
    assert.equal(root.status, 0, root.out);
    const passed = findings(root, 'ok')
      .map(({ check, message }) => `${check}: ${message}`)
      .join('\n');
    for (const part of ['secrets: all can be read', 'outbox as outbox ', 'fits its key', 'outbox-web runs']) {
      assert.ok(passed.includes(part), root.out);
    }
    const other = attempt(`${as('postgres')} outbox check --json`);
    assert.equal(other.status, 0, other.out);
    const skipped = findings(other, 'warning').filter(({ mend }) => mend === 'Run `sudo outbox check`.');
    assert.deepEqual(
      skipped.map(({ check }) => check),
      ['secrets', 'state_dir'],
    );
    assert.equal(sh('ls /run | grep -c outbox-credentials || true'), '0');
  });

  test("a file that only root can read fails the check, and doesn't stop the running service", () => {
    const good = read(CONFIG);
    sh('install -m 600 /run/cert.pem /run/roots-own');
    writeFileSync(CONFIG, good.replace('{ credential = "crm" }', '{ file = "/run/roots-own" }'));
    assert.match(findings(attempt('outbox check --json'), 'failed')[0].message, /Permission denied/);
    orders();
    refused('outbox setup --yes', /Permission denied/);
    assert.deepEqual(orders(), []);
    writeFileSync(CONFIG, good);
  });
});

describe("a secret's name and value", () => {
  test('bad ones change nothing, and are not repeated', () => {
    for (const name of [
      '../hush',
      '.hush',
      'hush:x',
      'hush%n',
      'hush x',
      'hush\nUser=root',
      'hush'.repeat(26),
    ]) {
      assert.doesNotMatch(refused(`outbox secret set '${name}'`, /a secret's name/, 'x').err, /hush/);
    }
    assert.doesNotMatch(refused('outbox secret set crm hush', /too many arguments/).err, /hush/);
    for (const value of ['', ' \n', 'hush\nhush', 'hush\0', '-----BEGIN hush', 'hush'.repeat(17000)]) {
      assert.doesNotMatch(refused('outbox secret set crm', /./, value).err, /hush/);
    }
    assert.equal(read('/etc/outbox/credentials/crm'), 'newest');
  });

  test("a terminal doesn't show what is typed", async () => {
    const env = { PATH: '/run/prefix/bin:/usr/bin:/bin' };
    const terminal = spawn('script', ['-qec', 'outbox secret set typed --web', '/dev/null'], { env });
    let shown = '';
    terminal.stdout.on('data', (text) => (shown += text));
    await until(() => shown.includes('the value of typed'));
    terminal.stdin.write('hush\n');
    await once(terminal, 'close');
    assert.doesNotMatch(shown, /hush/);
    assert.equal(read(held('outbox-web', 'typed')), 'hush');
  });

  test('list shows no value, and remove takes only what is unused', () => {
    const listed = json('outbox secret list');
    assert.deepEqual(listed[0], { name: 'crm', services: ['outbox'], in_config: true, set: true });
    assert.deepEqual(listed.at(-1), { name: 'typed', services: ['outbox-web'], in_config: false, set: true });
    refused('outbox secret remove crm', /still names crm/);
    assert.deepEqual(json('outbox secret remove typed').restarted, ['outbox-web']);
    assert.equal(existsSync(held('outbox-web', 'typed')), false);
    refused('outbox secret remove typed', /no secret of that name/);
  });
});

describe('with units that are unused', () => {
  before(wipe);

  test("check reads root's own secrets", () => {
    sh('mkdir -p /etc/outbox; systemctl link /run/prefix/lib/systemd/system/*; systemctl daemon-reload');
    configure(destination('crm').replace('{ credential = "crm" }', '{ env = "CRM_KEY" }'));
    const passed = findings(attempt('CRM_KEY=hush outbox check --json'), 'ok').map(({ check }) => check);
    assert.ok(passed.includes('secrets'), passed.join());
  });
});

describe('after the manual steps', () => {
  before(wipe);

  test('setup adds only what is missing, and both ways to give a secret mix', () => {
    const url = `postgresql:///outbox?port=${PORT}`;
    const config = `# Mine.\n[database]\nurl = "${url}"\n${destination('crm')}`;
    sh('mkdir -p /etc/outbox/credentials /etc/systemd/system/outbox.service.d');
    configure(config);
    sql("CREATE DATABASE outbox ENCODING 'UTF8' TEMPLATE template0 LOCALE 'C'");
    sh(`${as('postgres')} outbox migrate; ${as('postgres')} outbox token create me --role reviewer
      ${as('postgres')} outbox login create billing --role agent
      echo OUTBOX_DATABASE_URL=${url} > /etc/outbox/web.env
      echo old | tee /etc/outbox/credentials/{crm,spare}
      printf '[Service]\nLoadCredential=%s:/etc/outbox/credentials/%s\n' crm crm spare spare > /etc/systemd/system/outbox.service.d/override.conf
      systemctl link /run/prefix/lib/systemd/system/*; systemctl daemon-reload`);
    sql(
      'CREATE ROLE outbox LOGIN IN ROLE outbox_dispatcher; CREATE ROLE "outbox-web" LOGIN IN ROLE outbox_web',
    );
    sh(
      'for unit in outbox{,-web}.service; do systemctl enable $unit; systemctl restart $unit; done; outbox check',
    );
    refused('outbox status', /as the user postgres, or let `outbox setup`/);
    orders();
    assert.match(json('outbox setup --yes').plan.join('\n'), /^Let the user outbox-drill .*\nLet root .*$/);
    assert.deepEqual(orders(), []);
    assert.equal(read(CONFIG), config);
    sh('outbox secret set crm; outbox secret set spare <<< new', 'new');
    assert.equal(read(held('outbox', 'crm')), 'new');
    refused('outbox secret remove spare', /override.conf has a LoadCredential line/);
  });
});

describe("in an application's database on this machine", () => {
  before(wipe);

  test("setup, migrate and check say that the application's backup would fail, until it doesn't", () => {
    sql(`CREATE ROLE app LOGIN PASSWORD 'hush';
      CREATE DATABASE app OWNER app ENCODING 'UTF8' TEMPLATE template0 LOCALE 'C'`);
    sql('SET ROLE app; CREATE TABLE invoice ()', 'app');
    const warning = /owner, app, can't read the outbox, so pg_dump fails/;
    const dump = `pg_dump postgresql://app:hush@localhost:${PORT}/app >/dev/null`;
    assert.match(attempt(`outbox setup --yes --database 'postgresql:///app?port=${PORT}'`).err, warning);
    assert.match(attempt('outbox migrate').err, warning);
    assert.match(attempt('outbox check').out, warning);
    refused(dump, /permission denied/);
    refused(
      `${as('nobody').replace('--regid nobody', '--regid nogroup')} outbox status`,
      /run this with sudo/,
    );

    sql(
      `GRANT USAGE ON SCHEMA outbox, outbox_private TO app;
      GRANT SELECT ON ALL TABLES IN SCHEMA outbox, outbox_private TO app;
      GRANT SELECT ON ALL SEQUENCES IN SCHEMA outbox, outbox_private TO app`,
      'app',
    );
    assert.doesNotMatch(attempt('outbox migrate').err + attempt('outbox check').out, warning);
    sh(dump);
  });
});

describe("in an application's database, whose owner is no superuser", () => {
  before(() => {
    wipe();
    sql(`CREATE ROLE shop LOGIN CREATEROLE PASSWORD 'hush-hush'; CREATE ROLE "outbox-web";
      CREATE DATABASE shop OWNER shop ENCODING 'UTF8' TEMPLATE template0 LOCALE 'C'; REVOKE CONNECT ON DATABASE shop FROM PUBLIC;
      CREATE DATABASE latin OWNER shop`);
  });

  test('a wrong password or encoding is refused before anything changes', () => {
    assert.doesNotMatch(
      refused('outbox setup --yes --database -', /password/, OWNER.replace('-', '_')).err,
      /hush/,
    );
    refused('outbox setup --yes --database -', /needs UTF8/, OWNER.replace(/shop$/, 'latin'));
    assert.equal(existsSync('/etc/outbox'), false);
  });

  test('an owner who can make no logins is refused before anything changes', () => {
    sql('ALTER ROLE shop NOCREATEROLE');
    refused('outbox setup --yes --database -', /nothing was changed.*CREATEROLE/, OWNER);
    sql('ALTER ROLE shop CREATEROLE');
    assert.equal(sql("SELECT to_regnamespace('outbox')", 'shop'), '');
  });

  test("each service gets a login that only it can read, and the owner's is kept nowhere", async () => {
    const config = `# Mine.\r\n[database]\r\nurl = "postgresql:///outbox"  # for now\r\n${destination('crm')}`;
    sh('outbox secret set crm', 'key');
    configure(config);
    first = json('outbox setup --yes --database -', `${OWNER}?sslmode=disable\n`);
    assert.match(first.agent_url, /^postgresql:\/\/my-agent:\w+@localhost:5544\/shop\?sslmode=disable$/);
    assert.equal(read(CONFIG), config.replace('"postgresql:///outbox"', '{ credential = "database-url" }'));
    assert.equal(attempt('grep -r hush-hush /etc/outbox /etc/systemd /var/lib /run/credentials').status, 1);
    assert.equal(attempt(`${as('outbox-web')} grep -rs @localhost /etc/outbox /run/credentials`).out, '');
    assert.match(read('/etc/outbox/web.env'), /\/\/outbox-web-2:/);
    await sends(first.agent_url, 'k2', 'crm');
    assert.match(sh('outbox check; outbox list --state sent'), /shop as outbox-dispatcher[^]*k2/);
    refused('outbox token create kim --role reviewer', /owner, whose URL `--database -` asks for/);
    sh('outbox token create kim --role reviewer --database -', OWNER);
  });

  test('another run needs the owner only for an upgrade', () => {
    assert.deepEqual(json('outbox setup').plan, []);
    assert.deepEqual(json(`OUTBOX_DATABASE_URL=${OWNER} outbox setup`).plan, []);
    sql("UPDATE outbox.schema_version SET api_hash = 'older'", 'shop');
    refused('outbox setup --yes', /--database -/);
    orders();
    sh('outbox setup --yes --database -', OWNER);
    assert.deepEqual(orders(), RESTARTS);
  });

  test("login create keeps the owner's hosts and options, also from the environment", () => {
    const create = (name, variables, url) =>
      attempt(`${variables} outbox login create ${name} --role agent --database '${url}'`);
    const hosts = `localhost:${PORT},[::1]:${PORT}`;
    const several = create(
      'a',
      '',
      `postgresql://shop:hush-hush@${hosts}/shop?target_session_attrs=primary&options=-c%20role%3Dshop%20-c%20jit%3Doff`,
    );
    assert.equal(
      several.out.split('@')[1],
      `${hosts}/shop?options=-c%20jit%3Doff&target_session_attrs=primary`,
    );
    const variables = `PGHOST=127.0.0.1 PGPORT=${PORT} PGSSLMODE=allow PGUSER=shop PGPASSWORD=hush-hush`;
    const inherited = create('b', variables, 'dbname=shop');
    assert.equal(inherited.out.split('@')[1], `127.0.0.1:${PORT}/shop?sslmode=allow`);
    assert.equal(several.err + inherited.err, '');
  });

  test('login create says so if the server refuses the URL', () => {
    sh("sed -i '1i host all barred all reject' /run/cluster/pg_hba.conf");
    sql('SELECT pg_reload_conf()');
    const { status, out, err } = attempt('outbox login create barred --role agent --database -', OWNER);
    assert.equal(status, 0);
    assert.match(out, /^postgresql:\/\/barred:/);
    assert.match(err, /doesn't work from here.*pg_hba.conf rejects/);
  });
});

describe('once this machine has dispatched', () => {
  test("setup doesn't change to an outbox that lacks the spent keys, until the journal is moved away", () => {
    const other = `postgresql:///other?port=${PORT}`;
    const change = `outbox setup --dry-run --database '${other}'`;
    refused(change, /an outbox that isn't in the database other/);
    sql("CREATE DATABASE other ENCODING 'UTF8' TEMPLATE template0 LOCALE 'C'");
    refused(change, /an outbox that isn't in/);
    sh(`${as('postgres')} outbox migrate --database '${other}'`);
    refused(change, /an outbox that isn't in/);
    sh(`systemctl stop outbox.service; mv /var/lib/outbox/journal-* /run; ${change}`);
  });
});

describe("a provider's rules for logins", () => {
  test('only Neon is sent the password itself', () => {
    const logged = (url) => read('/run/cluster/log').includes(new URL(url).password);
    assert.equal(logged(first.agent_url), false);
    sql("ALTER DATABASE shop SET neon.timeline_id = 'a1'");
    assert.equal(logged(sh('outbox login create on-neon --role agent --database -', OWNER)), true);
    sql('ALTER DATABASE shop RESET ALL');
  });

  test("a proxy that routes by the user's suffix gets it from the new URL too", async () => {
    const proxy = createServer((client) =>
      client.once('data', (startup) => {
        if (!startup.includes('.project\0')) return client.destroy();
        const plain = Buffer.from(startup.toString('latin1').replace('.project\0', '\0'), 'latin1');
        plain.writeInt32BE(plain.length);
        const server = connect(PORT, '127.0.0.1');
        server.write(plain);
        client.on('error', () => server.destroy());
        server.on('error', () => client.destroy());
        client.pipe(server).pipe(client);
      }),
    );
    await once(proxy.listen(6543, '127.0.0.1').unref(), 'listening');
    const owner =
      'postgresql://shop.project:hush-hush@127.0.0.1:6543/shop?sslmode=disable&gssencmode=disable';
    const words = ['login', 'create', 'routed', '--role', 'agent', '--database', owner];
    const { stdout, stderr } = await promisify(execFile)('/run/prefix/bin/outbox', words);
    assert.equal(new URL(stdout).username, 'routed.project');
    assert.equal(stderr, '');
  });
});

describe("the package's scripts", () => {
  before(wipe);
  const script = (name, words) => sh(`sh '${process.cwd()}/packaging/${name}' ${words}`);

  test('only a first installation writes the config, and only a purge removes it', () => {
    sh('mkdir /etc/outbox; install -D -t /run/sysusers.d /run/prefix/lib/sysusers.d/outbox.conf');
    script('postinst', 'configure 0.1.0');
    assert.equal(existsSync(CONFIG), false);
    script('postinst', 'configure');
    configure('# Mine.\n');
    script('postrm', 'remove');
    script('postinst', 'configure');
    assert.match(read(CONFIG), /\[database\][^]*# Mine/);
    script('postrm', 'purge');
    assert.equal(existsSync(CONFIG), false);
  });
});
