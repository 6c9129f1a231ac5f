import { z } from 'zod';
import { duration, name } from '../../contracts/fields.ts';
import { headers, variableName, webAddress } from './fields.ts';

export const modelAddress = webAddress
  .refine(
    (url) => !/[?#]/.test(url),
    "must not hold a query. For Azure, use the resource's address with /openai/v1, and the deployment as the model",
  )
  .refine(
    (url) => !/\/(chat\/completions|responses|v1\/messages)$/.test(url),
    'must end before /chat/completions, /responses or /messages, usually in /v1',
  );

export const reasoningEffort = z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']);
export type ReasoningEffort = z.infer<typeof reasoningEffort>;

export const MODEL_STEPS = ['files', 'plan', 'code', 'repair', 'review'] as const;
export type ModelStep = (typeof MODEL_STEPS)[number];

/** The parameters that hold the conversation. */
const OWN_PARAMETERS = ['model', 'messages', 'input', 'system', 'tools', 'stream'];

const extraBody = z.record(z.string(), z.json()).superRefine((body, context) => {
  for (const parameter of OWN_PARAMETERS.filter((own) => own in body))
    context.addIssue({ code: 'custom', path: [parameter], message: 'is set by HULA' });
});

const pricePerMillion = z.number().nonnegative();

export const modelProfileSchema = z.strictObject({
  model: name.optional(),
  baseUrl: modelAddress.optional(),
  apiKeyEnv: variableName.optional(),
  api: z.enum(['chat', 'responses', 'messages']).optional(),
  headers: headers.default({}),
  extraBody: extraBody.default({}),
  reasoningEffort: reasoningEffort.optional(),
  contextTokens: z.int().min(2_048).optional(),
  maxOutputTokens: z.int().positive().optional(),
  temperature: z.number().min(0).max(2).optional(),
  jsonMode: z.boolean().default(false),
  tools: z.boolean().default(true),
  images: z.boolean().default(true),
  timeout: duration.default('10m'),
  price: z
    .strictObject({
      input: pricePerMillion,
      output: pricePerMillion,
      cachedInput: pricePerMillion.optional(),
      cacheWrite: pricePerMillion.optional(),
    })
    .optional(),
  steps: z
    .strictObject({ files: name, plan: name, code: name, repair: name, review: name })
    .partial()
    .default({}),
});
export type ModelProfile = z.infer<typeof modelProfileSchema>;
