import { join } from 'node:path';
import { type Dialect, Kysely } from 'kysely';
import type { Settings } from '../config/settings.ts';
import { InputError, messageOf } from '../system/errors.ts';
import { withLock } from '../system/lock.ts';
import { Blobs } from './blobs.ts';
import { Claims } from './claims.ts';
import { Commands } from './commands.ts';
import { Evaluations } from './evaluations.ts';
import { Groups } from './groups.ts';
import { Ledger } from './ledger.ts';
import { Lessons } from './lessons.ts';
import { type Engine, migrate } from './migrations.ts';
import { ModelLine } from './model-line.ts';
import { ModelSlots } from './model-slots.ts';
import { postgresDialect } from './postgres.ts';
import { WriteProbe } from './probe.ts';
import { Queue } from './queue.ts';
import { Recipes } from './recipes.ts';
import { Revisions } from './revisions.ts';
import { sqliteDialect } from './sqlite.ts';
import { Surveys } from './surveys.ts';
import type { Database } from './tables.ts';
import { Tallies } from './tallies.ts';
import { Tasks } from './tasks.ts';
import { Timeline } from './timeline.ts';
import { Uploads } from './uploads.ts';
import { Users } from './users.ts';

const LOCK_TIMEOUT_MS = 10_000;

export class Store {
  readonly blobs: Blobs;
  readonly tasks: Tasks;
  readonly groups: Groups;
  readonly timeline: Timeline;
  readonly revisions: Revisions;
  readonly commands: Commands;
  readonly claims: Claims;
  readonly ledger: Ledger;
  readonly modelSlots: ModelSlots;
  readonly modelLine: ModelLine;
  readonly queue: Queue;
  readonly users: Users;
  readonly recipes: Recipes;
  readonly lessons: Lessons;
  readonly uploads: Uploads;
  readonly surveys: Surveys;
  readonly tallies: Tallies;
  readonly evaluations: Evaluations;
  private readonly database: Database;
  private readonly probe: WriteProbe;

  constructor(
    dialect: Dialect,
    private readonly engine: Engine,
  ) {
    const database: Database = new Kysely({
      dialect,
      log: (event) => {
        if (event.level === 'error') this.probe.noteError(event.error);
      },
    });
    this.database = database;
    this.probe = new WriteProbe(database, engine);
    this.blobs = new Blobs(database);
    this.tasks = new Tasks(database);
    this.groups = new Groups(database);
    this.timeline = new Timeline(database);
    this.revisions = new Revisions(database, this.blobs);
    this.commands = new Commands(database, this.blobs);
    this.claims = new Claims(database);
    this.ledger = new Ledger(database);
    this.modelSlots = new ModelSlots(database);
    this.modelLine = new ModelLine(database);
    this.queue = new Queue(database);
    this.users = new Users(database);
    this.recipes = new Recipes(database);
    this.lessons = new Lessons(database);
    this.uploads = new Uploads(database);
    this.surveys = new Surveys(database);
    this.tallies = new Tallies(database);
    this.evaluations = new Evaluations(database);
  }

  /** Throws a `StorageError` unless the database takes writes. */
  ping(): Promise<void> {
    return this.probe.run();
  }

  async migrate(): Promise<this> {
    try {
      await migrate(this.database, this.engine);
      return this;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  close(): Promise<void> {
    return this.database.destroy();
  }
}

export async function openStore({ home, env }: Settings, lockTimeoutMs = LOCK_TIMEOUT_MS): Promise<Store> {
  if (!env.HULA_DATABASE_URL)
    return withLock(join(home, 'locks', 'migrations'), () =>
      new Store(sqliteDialect(join(home, 'hula.db'), lockTimeoutMs), 'sqlite').migrate(),
    );

  try {
    return await new Store(postgresDialect(env.HULA_DATABASE_URL), 'postgres').migrate();
  } catch (error) {
    throw error instanceof InputError ? error : new InputError(`HULA_DATABASE_URL: ${messageOf(error)}`);
  }
}
