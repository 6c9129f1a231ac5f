import type { z } from 'zod';
import type { Attachment } from '../../contracts/attachments.ts';
import type { Priority } from '../../contracts/priority.ts';
import { splitReviewers } from '../../contracts/reviewers.ts';
import { GATES, type Gate, type newTaskSchema, type StrategyName } from '../../contracts/task.ts';
import { type BudgetText, readBudget } from '../ui/BudgetFields.tsx';

export interface TaskForm {
  repo: string;
  base: string;
  /** More repositories, which make it a group. */
  others?: string[];
  source: 'text' | 'link';
  title: string;
  description: string;
  link: string;
  strategy: StrategyName | '';
  model: string;
  /** These two are missing until the user departs from the project's defaults. */
  review?: Gate[];
  filesWithPlan?: boolean;
  priority?: Priority;
  reviewers: string;
  modelReview?: boolean;
  budget: BudgetText;
}

export interface FormProps {
  form: TaskForm;
  change(changes: Partial<TaskForm>): void;
}

export const BLANK_FORM: TaskForm = {
  repo: '',
  base: '',
  source: 'text',
  title: '',
  description: '',
  link: '',
  strategy: '',
  model: '',
  reviewers: '',
  budget: {},
};

export function toRequest(
  form: TaskForm,
  requiredGates: Gate[],
  attachments: Attachment[],
): z.input<typeof newTaskSchema> {
  const { repo, title, description, review } = form;
  return {
    repo: repo.trim() || undefined,
    base: form.base.trim() || undefined,
    issue: form.source === 'link' ? form.link : { title, description, attachments },
    strategy: form.strategy || undefined,
    model: form.model || undefined,
    review: review && GATES.filter((gate) => review.includes(gate) || requiredGates.includes(gate)),
    filesWithPlan: form.filesWithPlan,
    reviewers: form.reviewers.trim() ? splitReviewers(form.reviewers) : undefined,
    priority: form.priority,
    modelReview: form.modelReview,
    budget: readBudget(form.budget),
  };
}
