import { z } from 'zod';
import {
  defaultsQuerySchema,
  defaultsSchema,
  eventsQuerySchema,
  problemSchema,
  serviceStatusSchema,
  sessionSchema,
  waitQuerySchema,
} from '../contracts/api.ts';
import {
  attachmentSchema,
  downloadQuerySchema,
  IMAGE_TYPES,
  namedAttachmentSchema,
  uploadQuerySchema,
} from '../contracts/attachments.ts';
import { BULK_NAMES, BULK_SCHEMAS, bulkResultSchema } from '../contracts/bulk.ts';
import { COMMAND_NAMES, COMMAND_SCHEMAS, type CommandName } from '../contracts/commands.ts';
import { revisionHeadSchema, revisionSchema } from '../contracts/content.ts';
import { evaluationSchema, newEvaluationSchema, predictionSchema } from '../contracts/evaluation.ts';
import { eventSchema } from '../contracts/events.ts';
import { GROUP_COMMANDS, groupFilterSchema, groupSchema, newGroupSchema } from '../contracts/groups.ts';
import { explanationSchema } from '../contracts/inquiries.ts';
import { insightsFilterSchema, insightsSchema } from '../contracts/insights.ts';
import {
  lessonChangeSchema,
  lessonExportSchema,
  lessonFilterSchema,
  lessonListSchema,
  lessonSchema,
  newLessonSchema,
} from '../contracts/lessons.ts';
import { recipeFilterSchema, recipeSchema } from '../contracts/recipes.ts';
import {
  codeQuerySchema,
  diffQuerySchema,
  fileContentSchema,
  fileDiffSchema,
  fileQuerySchema,
  imageQuerySchema,
  pathsQuerySchema,
  sampleSchema,
  suggestionRequestSchema,
  suggestionsSchema,
  threadSchema,
} from '../contracts/review.ts';
import { surveySchema, surveyStateSchema } from '../contracts/survey.ts';
import { newTaskSchema, taskFilterSchema, taskPageSchema, taskSchema } from '../contracts/task.ts';
import {
  issuedTokenSchema,
  newTokenSchema,
  newUserSchema,
  tokenSchema,
  userChangeSchema,
  userSchema,
} from '../contracts/users.ts';

export interface Operation {
  method: 'get' | 'post' | 'patch' | 'delete';
  path: string;
  id: string;
  summary: string;
  query?: z.ZodObject;
  /** `file` is a body that is a file's own bytes. */
  body?: z.ZodType | 'file';
  responses: Record<number, object | undefined>;
}

export const SCHEMAS = {
  Task: taskSchema,
  TaskPage: taskPageSchema,
  BulkResult: bulkResultSchema,
  Defaults: defaultsSchema,
  Group: groupSchema,
  Groups: z.object({ groups: z.array(groupSchema) }),
  Attachment: attachmentSchema,
  Attachments: z.object({ attachments: z.array(namedAttachmentSchema) }),
  Revision: revisionSchema,
  Revisions: z.object({ revisions: z.array(revisionHeadSchema) }),
  Events: z.object({ events: z.array(eventSchema) }),
  Explanations: z.object({ explanations: z.array(explanationSchema) }),
  Diff: z.object({ files: z.array(fileDiffSchema) }),
  Comments: z.object({ comments: z.array(threadSchema) }),
  File: fileContentSchema,
  Paths: z.object({ paths: z.array(z.string()) }),
  Repositories: z.object({
    repositories: z.array(z.string()),
    unread: z
      .array(z.string())
      .describe('Those of them that no recent task could read, such as a mistyped path'),
  }),
  Recipe: recipeSchema,
  Recipes: z.object({ recipes: z.array(recipeSchema) }),
  Lesson: lessonSchema,
  Lessons: lessonListSchema,
  Suggestions: suggestionsSchema,
  Sample: sampleSchema,
  Evaluation: evaluationSchema,
  Evaluations: z.object({ evaluations: z.array(evaluationSchema) }),
  Predictions: z.object({ predictions: z.array(predictionSchema) }),
  Insights: insightsSchema,
  SurveyState: surveyStateSchema,
  User: userSchema,
  Users: z.object({ users: z.array(userSchema) }),
  IssuedToken: issuedTokenSchema,
  Tokens: z.object({ tokens: z.array(tokenSchema) }),
  Session: sessionSchema,
  Status: serviceStatusSchema,
  Problem: problemSchema,
};

const COMMAND_SUMMARIES: Record<CommandName, string> = {
  approve: 'Approve the revision that awaits review',
  revise: 'Regenerate this stage, or an earlier one',
  edit: 'Save your own version as a new revision',
  resume: 'Resume a blocked task, answer its question, or change the model of any open one',
  ask: 'Ask the model about a revision, without changing it',
  assign: 'Change the priority or the reviewers',
  cancel: 'End the task',
  wake: 'Poll the forge and the base now',
};

export function toJsonSchema(schema: z.ZodType, io: 'input' | 'output'): z.core.JSONSchema.JSONSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, {
    io,
    override({ jsonSchema }) {
      // Responses may gain fields. `actor` and `stored` are set by the API, not the client.
      if (io === 'output' && jsonSchema.additionalProperties === false)
        delete jsonSchema.additionalProperties;
      if (io === 'input') for (const name of ['actor', 'stored']) delete jsonSchema.properties?.[name];
    },
  });
  return rest;
}

export function json(description: string, name: keyof typeof SCHEMAS, otherTypes: object = {}): object {
  const type = name === 'Problem' ? 'application/problem+json' : 'application/json';
  return {
    description,
    content: { [type]: { schema: { $ref: `#/components/schemas/${name}` } }, ...otherTypes },
  };
}

function textOf(type: string): object {
  return { [type]: { schema: { type: 'string' } } };
}

function read(path: string, id: string, summary: string, response: object, query?: z.ZodObject): Operation {
  return { method: 'get', path, id, summary, query, responses: { 200: response } };
}

function post(path: string, id: string, summary: string, response: object, body?: z.ZodType): Operation {
  return { method: 'post', path, id, summary, body, responses: { 200: response } };
}

function create(path: string, id: string, summary: string, response: object, body: z.ZodType): Operation {
  return { method: 'post', path, id, summary, body, responses: { 201: response } };
}

function patch(path: string, id: string, summary: string, response: object, body: z.ZodType): Operation {
  return { method: 'patch', path, id, summary, body, responses: { 200: response } };
}

function remove(path: string, id: string, summary: string): Operation {
  return { method: 'delete', path, id, summary, responses: { 204: { description: 'Done' } } };
}

export const OPERATIONS: Operation[] = [
  {
    method: 'post',
    path: '/tasks',
    id: 'startTask',
    summary: 'Start a task',
    query: waitQuerySchema,
    body: newTaskSchema,
    responses: {
      200: json('The task that was already open for this repository and issue', 'Task'),
      201: json('The new task', 'Task'),
    },
  },
  read('/tasks', 'listTasks', 'List tasks', json('One page', 'TaskPage'), taskFilterSchema),
  read('/tasks/{id}', 'getTask', 'Read a task', json('The task', 'Task'), waitQuerySchema),
  read(
    '/tasks/{id}/events',
    'listEvents',
    'Read the timeline, or follow it as server-sent events',
    json('The events in order', 'Events', textOf('text/event-stream')),
    eventsQuerySchema,
  ),
  read(
    '/tasks/{id}/explanations',
    'listExplanations',
    "List reviewers' questions and the model's answers",
    json('Oldest first', 'Explanations'),
  ),
  read('/tasks/{id}/revisions', 'listRevisions', 'List the revisions', json('Oldest first', 'Revisions')),
  read('/tasks/{id}/revisions/{number}', 'getRevision', 'Read a revision', json('The revision', 'Revision')),
  read(
    '/tasks/{id}/diff',
    'getDiff',
    'Compare a code revision with its base, or with another',
    json('A patch for `git apply`; or its files, if JSON is asked for', 'Diff', textOf('text/x-diff')),
    diffQuerySchema,
  ),
  read(
    '/tasks/{id}/comments',
    'listComments',
    'Read the comments, placed in a code revision',
    json('Oldest first', 'Comments'),
    codeQuerySchema,
  ),
  post(
    '/tasks/{id}/pull-request',
    'raisePullRequest',
    'Open or link the pull request of a task that ended at a branch',
    json('The task', 'Task'),
  ),
  {
    method: 'post',
    path: '/webhooks/{connection}',
    id: 'receiveWebhook',
    summary: 'Receive a signed webhook; needs no token',
    responses: { 202: { description: 'The connection will poll' } },
  },
  read('/tasks/{id}/file', 'getFile', 'Read a file', json('The file', 'File'), fileQuerySchema),
  read(
    '/tasks/{id}/image',
    'getImage',
    'Read a file that is a raster image',
    { description: 'The image', content: Object.assign({}, ...IMAGE_TYPES.map(textOf)) },
    imageQuerySchema,
  ),
  read(
    '/tasks/{id}/paths',
    'findPaths',
    'Find paths in the base',
    json('Best first', 'Paths'),
    pathsQuerySchema,
  ),
  ...COMMAND_NAMES.map(
    (name): Operation => ({
      method: 'post',
      path: `/tasks/{id}/${name}`,
      id: name,
      summary: COMMAND_SUMMARIES[name],
      query: waitQuerySchema,
      body: COMMAND_SCHEMAS[name],
      responses: {
        200: name === 'wake' ? undefined : json('Accepted', 'Task'),
        202: json('Queued, and not yet processed by a worker', 'Task'),
        409: json('Refused: stale, early, closed, not-allowed, invalid or id-reused', 'Problem'),
      },
    }),
  ),
  ...BULK_NAMES.map((name) =>
    post(
      `/bulk/${name}`,
      `${name}Many`,
      `Send ${name} to many tasks`,
      json('An outcome for each', 'BulkResult'),
      BULK_SCHEMAS[name],
    ),
  ),
  read(
    '/defaults',
    'getDefaults',
    'See what a task would be started with',
    json('The defaults', 'Defaults'),
    defaultsQuerySchema,
  ),
  read('/blobs/{hash}', 'getBlob', 'Read a log, a prompt, a reply or a patch', {
    description: 'The content',
    content: textOf('text/plain'),
  }),
  read(
    '/tasks/{id}/attachments',
    'listAttachments',
    'List the attachments of the issue and the feedback',
    json('Oldest first', 'Attachments'),
  ),
  {
    method: 'post',
    path: '/attachments',
    id: 'uploadAttachment',
    summary: 'Upload a file, to send with an issue or with feedback',
    query: uploadQuerySchema,
    body: 'file',
    responses: { 201: json('What to put in `attachments`', 'Attachment') },
  },
  read(
    '/attachments/{hash}',
    'getAttachment',
    'Read an attachment',
    {
      description: 'An image, text in UTF-8, or a file to save',
      content: Object.assign({}, ...attachmentSchema.shape.type.options.map(textOf)),
    },
    downloadQuerySchema,
  ),
  read('/repositories', 'listRepositories', 'List recent repositories', json('Newest first', 'Repositories')),
  read(
    '/recipes',
    'listRecipes',
    'List the latest recipes',
    json('Newest first', 'Recipes'),
    recipeFilterSchema,
  ),
  read('/recipes/{id}', 'getRecipe', 'Read a recipe', json('The recipe', 'Recipe')),
  post(
    '/recipes/{id}/approve',
    'approveRecipe',
    "Make it its repository's recipe",
    json('The recipe', 'Recipe'),
  ),
  post(
    '/recipes/{id}/reject',
    'rejectRecipe',
    'Decline a recipe, or stop using it',
    json('The recipe', 'Recipe'),
  ),
  remove('/recipes/{id}', 'removeRecipe', 'Delete a recipe'),
  read('/lessons', 'listLessons', 'List lessons', json('Newest first', 'Lessons'), lessonFilterSchema),
  read(
    '/lessons.md',
    'exportLessons',
    "Export a repository's accepted lessons",
    { description: 'Lines for AGENTS.md', content: textOf('text/markdown') },
    lessonExportSchema,
  ),
  create(
    '/lessons',
    'addLesson',
    'Add a lesson, which is in force at once',
    json('The lesson', 'Lesson'),
    newLessonSchema,
  ),
  read('/lessons/{id}', 'getLesson', 'Read a lesson, whatever its status', json('The lesson', 'Lesson')),
  patch('/lessons/{id}', 'editLesson', 'Reword a lesson', json('The lesson', 'Lesson'), lessonChangeSchema),
  {
    ...remove('/lessons/{id}', 'removeLesson', 'Take a lesson out of force'),
    responses: { 200: json('The lesson', 'Lesson') },
  },
  post(
    '/lessons/{id}/accept',
    'acceptLesson',
    'Put a lesson in force, as it is or reworded',
    json('The lesson', 'Lesson'),
    lessonChangeSchema,
  ),
  post('/lessons/{id}/reject', 'rejectLesson', 'Decline a proposal', json('The lesson', 'Lesson')),
  post(
    '/suggestions',
    'suggestFiles',
    'Search a repository for an issue, with no model and no task',
    json('Best first', 'Suggestions'),
    suggestionRequestSchema,
  ),
  post('/sample', 'makeSample', 'Create the sample repository', json('With its issue', 'Sample')),
  post(
    '/evaluations',
    'startEvaluation',
    'Start an evaluation, or resume it',
    json('The evaluation', 'Evaluation'),
    newEvaluationSchema,
  ),
  read('/evaluations', 'listEvaluations', 'List the latest evaluations', json('Newest first', 'Evaluations')),
  read(
    '/evaluations/{id}',
    'getEvaluation',
    'Read the progress of an evaluation',
    json('The evaluation', 'Evaluation'),
  ),
  read(
    '/evaluations/{id}/predictions',
    'listPredictions',
    "Read an evaluation's patches",
    json('One for each trial', 'Predictions'),
  ),
  {
    method: 'post',
    path: '/evaluations/{id}/cancel',
    id: 'cancelEvaluation',
    summary: 'Stop an evaluation',
    responses: { 202: json('It will stop', 'Evaluation') },
  },
  read(
    '/insights',
    'getInsights',
    'Read acceptance rates',
    json('The figures', 'Insights'),
    insightsFilterSchema,
  ),
  read(
    '/insights.csv',
    'exportInsights',
    'Export the figures',
    { description: 'A row for each group', content: textOf('text/csv') },
    insightsFilterSchema,
  ),
  read(
    '/surveys.csv',
    'exportSurveys',
    'Export the responses',
    { description: 'Newest first', content: textOf('text/csv') },
    insightsFilterSchema,
  ),
  read(
    '/tasks/{id}/survey',
    'getSurvey',
    'See whether you have answered the survey',
    json('Its state', 'SurveyState'),
  ),
  post(
    '/tasks/{id}/survey',
    'answerSurvey',
    'Answer or dismiss the survey',
    json('Its state', 'SurveyState'),
    surveySchema,
  ),
  {
    ...post('/groups', 'startGroup', 'Start a change over several repositories', {}, newGroupSchema),
    responses: {
      200: json('The group that was already open for these repositories and this issue', 'Group'),
      201: json('The new group', 'Group'),
    },
  },
  read('/groups', 'listGroups', 'List groups', json('Newest first', 'Groups'), groupFilterSchema),
  read('/groups/{id}', 'getGroup', 'Read a group', json('The group', 'Group')),
  ...(
    [
      ['start', 'startPart', 'Start a part now, or again'],
      ['drop', 'dropPart', 'Go on without a part'],
      ['cancel', 'cancelGroup', 'End the group and its open tasks'],
    ] as const
  ).map(([name, id, summary]) => ({
    ...post(`/groups/{id}/${name}`, id, summary, {}, GROUP_COMMANDS[name]),
    responses: { 200: json('Taken', 'Group'), 202: json('Sent, and not yet taken or refused', 'Group') },
  })),
  read('/session', 'getSession', 'See who you are', json('The user', 'Session')),
  post('/session', 'signIn', 'Get a session cookie', json('The user', 'Session')),
  remove('/session', 'signOut', 'Drop the session cookie'),
  read('/users', 'listUsers', 'List the users', json('By name', 'Users')),
  create('/users', 'addUser', 'Add a user', json('The user', 'User'), newUserSchema),
  patch('/users/{name}', 'changeUser', 'Change a user', json('The user', 'User'), userChangeSchema),
  remove('/users/{name}', 'removeUser', 'Remove a user, with their tokens'),
  read('/tokens', 'listTokens', "List your tokens; for an admin, everyone's", json('By user', 'Tokens')),
  create('/tokens', 'createToken', 'Create a token', json('The token', 'IssuedToken'), newTokenSchema),
  remove('/tokens/{id}', 'revokeToken', 'Revoke a token, and end its sessions'),
  read('/status', 'getStatus', 'Check the model and the workers', json('The status', 'Status')),
];
