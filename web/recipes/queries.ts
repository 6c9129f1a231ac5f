import { queryOptions } from '@tanstack/react-query';
import type { Recipe, RecipeFilter } from '../../contracts/recipes.ts';
import { get } from '../data/client.ts';

export const RECIPES_KEY = 'recipes';

export function recipePath(id: string): string {
  return `/recipes/${encodeURIComponent(id)}`;
}

export async function listRecipes(filter: RecipeFilter = {}): Promise<Recipe[]> {
  return (await get<{ recipes: Recipe[] }>('/recipes', filter)).recipes;
}

export const recipesQuery = queryOptions({ queryKey: [RECIPES_KEY], queryFn: () => listRecipes() });

export function recipeQuery(id: string) {
  return queryOptions({ queryKey: [RECIPES_KEY, id], queryFn: () => get<Recipe>(recipePath(id)) });
}
