import type { z } from 'zod';
import type { Attachment } from '../../contracts/attachments.ts';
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
  review: Gate[];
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
  review: [...GATES],
  reviewers: '',
  budget: {},
};

export function toRequest(
  form: TaskForm,
  requiredGates: Gate[],
  attachments: Attachment[],
): z.input<typeof newTaskSchema> {
  const { repo, title, description } = form;
  return {
    repo: repo.trim() || undefined,
    base: form.base.trim() || undefined,
    issue: form.source === 'link' ? form.link : { title, description, attachments },
    strategy: form.strategy || undefined,
    model: form.model || undefined,
    review: GATES.filter((gate) => form.review.includes(gate) || requiredGates.includes(gate)),
    reviewers: form.reviewers
      .split(',')
      .map((name) => name.trim())
      .filter(Boolean),
    modelReview: form.modelReview,
    budget: readBudget(form.budget),
  };
}
