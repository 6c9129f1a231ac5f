import { join } from 'node:path';
import {
  Kysely,
  PostgresDialect,
  type SqliteDatabase,
  SqliteDialect,
  type SqliteStatement,
  sql,
} from 'kysely';
import Sqlite from 'libsql';
import { LRUCache } from 'lru-cache';
import pg from 'pg';
import type { Settings } from '../config/settings.ts';
import { InputError, rootMessageOf } from '../system/errors.ts';
import { withLock } from '../system/lock.ts';
import { Blobs } from './blobs.ts';
import { Claims } from './claims.ts';
import { Commands } from './commands.ts';
import { Evaluations } from './evaluations.ts';
import { Ledger } from './ledger.ts';
import { migrate } from './migrations.ts';
import { ModelSlots } from './model-slots.ts';
import { Revisions } from './revisions.ts';
import { Surveys } from './surveys.ts';
import type { Database } from './tables.ts';
import { Tallies } from './tallies.ts';
import { Tasks } from './tasks.ts';
import { Timeline } from './timeline.ts';
import { Users } from './users.ts';

export class Store {
  readonly blobs: Blobs;
  readonly tasks: Tasks;
  readonly timeline: Timeline;
  readonly revisions: Revisions;
  readonly commands: Commands;
  readonly claims: Claims;
  readonly ledger: Ledger;
  readonly modelSlots: ModelSlots;
  readonly users: Users;
  readonly surveys: Surveys;
  readonly tallies: Tallies;
  readonly evaluations: Evaluations;

  constructor(private readonly database: Database) {
    this.blobs = new Blobs(database);
    this.tasks = new Tasks(database);
    this.timeline = new Timeline(database);
    this.revisions = new Revisions(database, this.blobs);
    this.commands = new Commands(database, this.blobs);
    this.claims = new Claims(database);
    this.ledger = new Ledger(database);
    this.modelSlots = new ModelSlots(database);
    this.users = new Users(database);
    this.surveys = new Surveys(database);
    this.tallies = new Tallies(database);
    this.evaluations = new Evaluations(database);
  }

  async ping(): Promise<void> {
    await sql`select 1`.execute(this.database);
  }

  close(): Promise<void> {
    return this.database.destroy();
  }
}

export async function openStore({ home, env }: Settings): Promise<Store> {
  const database = env.HULA_DATABASE_URL ? await openPostgres(env.HULA_DATABASE_URL) : await openSqlite(home);
  return new Store(database);
}

function openSqlite(home: string): Promise<Database> {
  return withLock(join(home, 'locks', 'migrations'), async () => {
    const file = new Sqlite(join(home, 'hula.db'));
    file.exec('PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON');
    const database: Database = new Kysely({
      dialect: new SqliteDialect({ database: asKyselyDatabase(file) }),
    });
    await migrate(database, 'sqlite');
    return database;
  });
}

function asKyselyDatabase(file: Sqlite.Database): SqliteDatabase {
  // Preparing a statement takes several times as long as running it.
  const statements = new LRUCache<string, SqliteStatement>({
    max: 500,
    memoMethod(text) {
      const statement = file.prepare(text);
      return {
        // libsql does not tell which statements give rows.
        reader: statement.columns().length > 0,
        all: (parameters) => statement.all(parameters),
        run: (parameters) => statement.run(parameters),
        iterate: (parameters) => statement.iterate(parameters),
      };
    },
  });
  return { close: () => file.close(), prepare: (text) => statements.memo(text) };
}

async function openPostgres(connectionString: string): Promise<Database> {
  const pool = new pg.Pool({ connectionString, connectionTimeoutMillis: 10_000 });
  // A dropped connection must not end the process. Its query fails, and the next one reconnects.
  const ignore = (): void => {};
  pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));

  const database: Database = new Kysely({ dialect: new PostgresDialect({ pool }) });
  try {
    await migrate(database, 'postgres');
  } catch (error) {
    await pool.end();
    if (error instanceof InputError) throw error;
    throw new InputError(`HULA_DATABASE_URL: the database cannot be opened: ${rootMessageOf(error)}`);
  }
  return database;
}
