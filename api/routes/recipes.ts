import { Router } from 'express';
import { RECIPE_DECISIONS, type Recipe, recipeFilterSchema, recipeId } from '../../contracts/recipes.ts';
import { shorten } from '../../contracts/wording.ts';
import { actorOf } from '../access/auth.ts';
import { requireRoleForWrites } from '../access/roles.ts';
import { HttpProblem, parse } from '../problems.ts';
import type { Services } from '../services.ts';

/** Everyone reads recipes. Only an admin decides on one. */
export function recipeRoutes({ store: { recipes } }: Services): Router {
  async function found(id: string, look = recipes.find.bind(recipes)): Promise<Recipe> {
    const recipe = recipeId.safeParse(id).success && (await look(id));
    if (recipe) return recipe;
    throw new HttpProblem(404, 'recipe-not-found', `There is no recipe ${shorten(id, 100)}.`);
  }

  const router = Router()
    .use('/recipes', requireRoleForWrites('admin'))
    .get('/recipes', async (request, response) => {
      response.json({ recipes: await recipes.list(parse(recipeFilterSchema, request.query)) });
    })
    .get('/recipes/:id', async (request, response) => {
      response.json(await found(request.params.id));
    })
    .delete('/recipes/:id', async (request, response) => {
      await recipes.remove((await found(request.params.id)).id);
      response.status(204).end();
    });

  for (const [decision, status] of Object.entries(RECIPE_DECISIONS))
    router.post(`/recipes/:id/${decision}`, async (request, response) => {
      response.json(await found(request.params.id, (id) => recipes.decide(id, status, actorOf(response))));
    });
  return router;
}
