import type { Selectable } from 'kysely';
import type { Recipe, RecipeFilter, RecipeStatus } from '../../contracts/recipes.ts';
import { type RecipeKeys, renderRecipe } from '../config/recipe-schema.ts';
import { asRepoIdentity, repoIdentity } from '../config/repositories.ts';
import { sha256 } from '../system/hash.ts';
import type { Database, Tables } from './tables.ts';

const MOST_LISTED = 200;

type Report = Pick<Recipe, 'task' | 'model' | 'problem' | 'explanation' | 'verification'>;

export interface NewRecipe extends Report {
  repo: string;
  keys: RecipeKeys;
  /** The hash of the set-up inputs that it was made for. */
  inputs: string;
}

function toRecipe(row: Selectable<Tables['recipes']>): Recipe {
  return {
    id: row.id,
    repo: row.repo,
    status: row.status as RecipeStatus,
    config: renderRecipe(JSON.parse(row.keys)),
    ...(JSON.parse(row.report) as Report),
    createdAt: row.created_at,
    decidedBy: row.decided_by,
    decidedAt: row.decided_at,
  };
}

/** Only a recipe's status ever changes. */
export class Recipes {
  constructor(private readonly database: Database) {}

  /** Another try with the same `key` and content gives the same recipe. */
  async propose(key: string, { repo, keys, inputs, ...report }: NewRecipe): Promise<Recipe> {
    const values = { repo, repo_identity: repoIdentity(repo), keys: JSON.stringify(keys), inputs };
    const id = sha256(JSON.stringify([key, values])).slice(0, 16);
    const row = await this.database
      .insertInto('recipes')
      .values({
        ...values,
        id,
        status: 'proposed',
        report: JSON.stringify(report),
        created_at: new Date().toISOString(),
      })
      .onConflict((conflict) => conflict.column('id').doUpdateSet({ id }))
      .returningAll()
      .executeTakeFirstOrThrow();
    return toRecipe(row);
  }

  async find(id: string): Promise<Recipe | undefined> {
    const row = await this.database.selectFrom('recipes').selectAll().where('id', '=', id).executeTakeFirst();
    return row && toRecipe(row);
  }

  /** Newest first. */
  async list({ repo, status, inputs }: RecipeFilter & { inputs?: string }): Promise<Recipe[]> {
    const rows = await this.database
      .selectFrom('recipes')
      .selectAll()
      .where((where) => where.and({ repo_identity: repo && asRepoIdentity(repo), status, inputs }))
      .orderBy('created_at', 'desc')
      .limit(MOST_LISTED)
      .execute();
    return rows.map(toRecipe);
  }

  async approvedFor(repo: string): Promise<RecipeKeys | undefined> {
    const row = await this.database
      .selectFrom('recipes')
      .select('keys')
      .where('repo_identity', '=', repoIdentity(repo))
      .where('status', '=', 'approved')
      .executeTakeFirst();
    return row && JSON.parse(row.keys);
  }

  /** A repository has at most one approved recipe. Returns undefined if there is no such recipe. */
  decide(id: string, status: 'approved' | 'rejected', actor: string): Promise<Recipe | undefined> {
    return this.database.transaction().execute(async (transaction) => {
      const repo = transaction.selectFrom('recipes').select('repo_identity').where('id', '=', id);
      // This locks the repository's recipes, so that two approvals take turns.
      const rows = await transaction
        .updateTable('recipes')
        .set(({ ref }) => ({ status: ref('status') }))
        .where('repo_identity', '=', repo)
        .returningAll()
        .execute();
      const own = rows.find((row) => row.id === id);
      if (!own || own.status === status) return own && toRecipe(own);

      const set = (target: string, values: Partial<Tables['recipes']>) =>
        transaction.updateTable('recipes').set(values).where('id', '=', target).execute();
      const earlier = status === 'approved' && rows.find((row) => row.status === 'approved');
      if (earlier) await set(earlier.id, { status: 'replaced' });
      const decision = { status, decided_by: actor, decided_at: new Date().toISOString() };
      await set(id, decision);
      return toRecipe({ ...own, ...decision });
    });
  }

  async remove(id: string): Promise<void> {
    await this.database.deleteFrom('recipes').where('id', '=', id).execute();
  }
}
