import { randomBytes } from 'node:crypto';
import type { Selectable } from 'kysely';
import { accountOf } from '../../contracts/events.ts';
import type { IssuedToken, Role, Token, User } from '../../contracts/users.ts';
import { newToken } from '../config/secrets.ts';
import { sha256 } from '../system/hash.ts';
import type { Database, Tables } from './tables.ts';

const EXPIRY = 'expires_at as expiresAt';
const TOKEN_COLUMNS = ['id', 'user_name as user', 'label', 'created_at as createdAt', EXPIRY] as const;

/** A token as it is stored, with what its user may do now. */
export interface Credential {
  id: string;
  hash: string;
  user: string;
  role: Role;
  expiresAt: string | null;
}

function toUser({ name, role, aliases }: Selectable<Tables['users']>): User {
  return { name, role: role as Role, aliases: JSON.parse(aliases) };
}

export class Users {
  constructor(private readonly database: Database) {}

  /** False if the name is taken. */
  async add({ name, role, aliases }: User): Promise<boolean> {
    const added = await this.database
      .insertInto('users')
      .values({ name, role, aliases: JSON.stringify(aliases) })
      .onConflict((conflict) => conflict.doNothing())
      .returning('name')
      .executeTakeFirst();
    return added !== undefined;
  }

  async update({ name, role, aliases }: User): Promise<void> {
    await this.database
      .updateTable('users')
      .set({ role, aliases: JSON.stringify(aliases) })
      .where('name', '=', name)
      .execute();
  }

  /** Their tokens go with them. Timelines keep the name. */
  async remove(name: string): Promise<void> {
    await this.database.deleteFrom('users').where('name', '=', name).execute();
    await this.dropUnusedExpiries();
  }

  async find(name: string): Promise<User | undefined> {
    const row = await this.database
      .selectFrom('users')
      .selectAll()
      .where('name', '=', name)
      .executeTakeFirst();
    return row && toUser(row);
  }

  async list(): Promise<User[]> {
    return (await this.database.selectFrom('users').selectAll().orderBy('name').execute()).map(toUser);
  }

  /** All the accounts of one person. */
  async namesOf(actor: string): Promise<string[]> {
    const known = accountOf(actor);
    const people = (await this.list()).map(({ name, aliases }) => [name, ...aliases].map(accountOf));
    return [...new Set([known, ...people.filter((names) => names.includes(known)).flat()])];
  }

  /** A token is random through and through, so a quick hash is enough. */
  async issueToken(user: string, label: string, expiresAt: string | null): Promise<IssuedToken> {
    const token = newToken();
    const [id, createdAt] = [randomBytes(6).toString('hex'), new Date().toISOString()];
    await this.database.transaction().execute(async (transaction) => {
      await transaction
        .insertInto('tokens')
        .values({ id, label, user_name: user, hash: sha256(token), created_at: createdAt })
        .execute();
      if (expiresAt)
        await transaction
          .insertInto('token_expiries')
          .values({ token_id: id, expires_at: expiresAt })
          .execute();
    });
    return { id, user, label, createdAt, expiresAt, token };
  }

  /** An expired one is found too, so that its owner can be told. */
  async findCredential(column: 'id' | 'hash', value: string): Promise<Credential | undefined> {
    const row = await this.database
      .selectFrom('tokens')
      .innerJoin('users', 'users.name', 'tokens.user_name')
      .leftJoin('token_expiries', 'token_id', 'id')
      .select(['id', 'hash', 'name as user', 'role', EXPIRY])
      .where(column, '=', value)
      .executeTakeFirst();
    return row as Credential | undefined;
  }

  /** Everyone's, if no user is named. */
  listTokens(user?: string): Promise<Token[]> {
    const tokens = this.database
      .selectFrom('tokens')
      .leftJoin('token_expiries', 'token_id', 'id')
      .select(TOKEN_COLUMNS)
      .orderBy('user_name')
      .orderBy('created_at');
    return tokens.where((where) => where.and({ user_name: user })).execute();
  }

  async revokeToken(id: string): Promise<void> {
    await this.database.deleteFrom('tokens').where('id', '=', id).execute();
    await this.dropUnusedExpiries();
  }

  private async dropUnusedExpiries(): Promise<void> {
    const tokens = this.database.selectFrom('tokens').select('id');
    await this.database.deleteFrom('token_expiries').where('token_id', 'not in', tokens).execute();
  }
}
