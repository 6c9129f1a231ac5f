import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { execa } from 'execa';
import Sqlite from 'libsql';
import pg from 'pg';
import { inject } from 'vitest';
import { stringify } from 'yaml';
import { editBlock, startScriptedModel } from '../../examples/scripted-model.ts';
import { ROOT } from '../../lib/system/installation.ts';
import { startTemporalServer } from '../../worker/temporal-server.ts';
import { calling, greet, shell, submit } from './agent.ts';
import { FORGE_TOKEN, startFake } from './fakes/index.ts';
import { cleanEnv, scratchFolder } from './files.ts';
import { ANSWERS, THE_ANSWER } from './greeter.ts';
import { lastingPort, startPostgres } from './servers.ts';
import { RECIPE } from './unusual-repo.ts';

export const CLUSTER_TOKEN = 'token-of-the-cluster';

/** A process that starts again, on an empty disk, whenever it ends. */
export class Part {
  log = '';

  constructor(
    public args,
    env,
  ) {
    this.ended = this.run(env);
  }

  async run(env) {
    while (!this.isStopped) {
      const home = scratchFolder();
      this.child = execa(process.execPath, this.args, {
        env: cleanEnv(home, env),
        extendEnv: false,
        cwd: home,
        reject: false,
        ipc: true,
      });
      this.child.once('message', () => {
        this.isReady = true;
      });
      this.child.stderr.on('data', (chunk) => {
        this.log += chunk;
      });
      await this.child;
      this.isReady = false;
      await sleep(100);
    }
  }

  kill(signal = 'SIGKILL') {
    this.child.kill(signal);
    return this.child;
  }

  stop() {
    this.isStopped = true;
    this.kill();
    return this.ended;
  }
}

/** It goes by the prompt alone, so a call that is repeated gets the same answer. */
function answerTo({ step, prompt, body }) {
  // Only an investigation has tools at this step.
  if (step === 'files' && body.tools && !prompt.includes(`Answer: ${THE_ANSWER}`))
    return calling(shell('echo scratch >> README.md'), ['ask', { question: 'Hello or Hi?' }]);
  if (step === 'setup') return calling(['submit', { recipe: RECIPE, explanation: 'They need a file.' }]);
  if (step !== 'code') return ANSWERS[step];
  const isRound = prompt.includes('Say more');
  if (!body.tools) return isRound ? editBlock('README.md', '# Greeter', '# The greeter') : ANSWERS.code;
  if (isRound) return calling(shell('echo more >> README.md'), submit());
  return body.messages.length > 2
    ? calling(greet('Helo', 'Hello'), submit())
    : calling(shell('echo once >> README.md'));
}

/** Real processes with no disk in common, on PostgreSQL and a Temporal server of their own, with a fake GitHub. On SQLite they share their data folder. */
export class Cluster {
  requests = [];
  /** Put before the scripted answer. What it gives, if anything, takes that one's place. */
  intercept = () => undefined;

  static async start({
    apis = 1,
    workers = 1,
    config = {},
    projects,
    crashAt,
    root = ROOT,
    engine = 'postgres',
  } = {}) {
    const cluster = new Cluster();
    if (engine === 'sqlite') cluster.home = scratchFolder();
    await cluster.startServices();
    const { forge, model, postgres, server } = cluster;
    const settings = {
      strategy: 'hula',
      connections: [{ ...forge.connection, projects }],
      timers: { pollEvery: '1d' },
      ...config,
    };
    const env = {
      FORGE_TOKEN,
      TEMPORAL_ADDRESS: `127.0.0.1:${server.port}`,
      ...(cluster.home ? { HULA_HOME: cluster.home } : { HULA_DATABASE_URL: postgres.urlOf('postgres') }),
      HULA_CONFIG: join(scratchFolder({ 'hula.yml': stringify(settings) }), 'hula.yml'),
      HULA_TOKEN: CLUSTER_TOKEN,
      HULA_MODEL: 'scripted',
      OPENAI_BASE_URL: model.url,
      HULA_SHUTDOWN_GRACE: '60s',
      CRASH_AT: crashAt,
      CRASH_LOG: cluster.crashLog,
    };

    const hula = join(root, 'bin/hula.js');
    cluster.apis = [];
    while (cluster.apis.length < apis) {
      const port = await lastingPort();
      cluster.apis.push(
        Object.assign(new Part([hula, 'api'], { ...env, HULA_PORT: String(port) }), { port }),
      );
    }
    const worker = crashAt ? [join(ROOT, 'test/crash/mortal-worker.js')] : [hula, 'worker'];
    cluster.workers = [];
    while (cluster.workers.length < workers) {
      const metrics = `127.0.0.1:${await lastingPort()}`;
      cluster.workers.push(
        Object.assign(new Part(worker, { ...env, HULA_WORKER_METRICS: metrics }), { metrics }),
      );
    }
    return cluster;
  }

  async startServices() {
    this.crashLog = scratchFolder();
    this.server = {
      cli: inject('temporalCli'),
      home: scratchFolder(),
      port: await lastingPort(),
      namespace: 'default',
    };
    [this.postgres, this.forge, this.temporalServer] = await Promise.all([
      this.home ? undefined : startPostgres(),
      startFake('github'),
      startTemporalServer(this.server),
    ]);
    this.temporal = new Client({ connection: Connection.lazy({ address: `127.0.0.1:${this.server.port}` }) });
    this.model = await startScriptedModel(async (request) => {
      this.requests.push(request);
      return (await this.intercept(request)) ?? answerTo(request);
    });
  }

  /** Kills every process of HULA, and has this build's start in their place. */
  async upgrade() {
    const parts = [...this.apis, ...this.workers];
    for (const part of parts) part.args = part.args.with(0, join(ROOT, 'bin/hula.js'));
    await Promise.all(parts.map((part) => part.kill()));
  }

  async crashTemporal() {
    process.kill(Number(readFileSync(join(this.server.home, 'temporal.pid'), 'utf8')), 'SIGKILL');
    await this.temporalServer.exited;
    this.temporalServer = await startTemporalServer(this.server);
  }

  /** As a patient client would: each API in turn, until one gives a verdict. A command's id makes that harmless. */
  async request(path, body) {
    const command = body && path.startsWith('/tasks/') ? { id: randomUUID(), ...body } : body;
    for (;;) {
      this.apis.push(this.apis.shift());
      try {
        const response = await fetch(`http://127.0.0.1:${this.apis[0].port}/api/v1${path}`, {
          method: body ? 'POST' : 'GET',
          headers: { authorization: `Bearer ${CLUSTER_TOKEN}` },
          body: JSON.stringify(command),
        });
        const answer = await response.json();
        if (response.status < 500 && (response.status !== 202 || path.endsWith('wake'))) return answer;
      } catch {
        if (this.isStopped) throw new Error('The cluster has stopped.');
      }
      await sleep(200);
    }
  }

  async query(text, values) {
    if (this.home) {
      const file = new Sqlite(join(this.home, 'hula.db'));
      const rows = file.prepare(text.replaceAll('$', '?')).all(values);
      file.close();
      return rows;
    }
    const client = new pg.Client(this.postgres.urlOf('postgres'));
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows;
  }

  async stop() {
    this.isStopped = true;
    await Promise.all([...this.apis, ...this.workers].map((part) => part.stop()));
    this.forge.stop();
    await Promise.all([
      this.model.stop(),
      this.temporal.connection.close(),
      this.temporalServer.stop(),
      this.postgres?.stop(),
    ]);
  }
}
