import { Command } from 'commander';
import { errorCode, InputError, messageOf } from '../lib/system/errors.ts';
import { VERSION } from '../lib/system/installation.ts';
import { addEvaluationCommands } from './evaluation/commands.ts';
import { addGroupCommands } from './groups.ts';
import { addCheckoutCommand } from './handover/checkout.ts';
import { addHandbackCommand } from './handover/handback.ts';
import { addLessonCommands } from './lessons.ts';
import { addLocateCommand } from './locate.ts';
import { addRecipeCommands } from './recipes.ts';
import { refuseRepeatedFlags } from './repeats.ts';
import { addServiceCommands } from './stack/commands.ts';
import { addAskCommand } from './tasks/ask.ts';
import { addAttachmentsCommand } from './tasks/attachments.ts';
import { addBulkCommands } from './tasks/bulk.ts';
import { addDecidingCommands } from './tasks/decide.ts';
import { addEditCommand } from './tasks/edit.ts';
import { addReadingCommands } from './tasks/read.ts';
import { addReviewCommand } from './tasks/review.ts';
import { addStartCommand } from './tasks/start.ts';
import { plain } from './terminal.ts';
import { addTokenCommands, addUserCommands } from './users.ts';

// `hula diff | head` closes the pipe early.
process.stdout.on('error', (error) => process.exit(errorCode(error) === 'EPIPE' ? 0 : 1));

const program = new Command('hula')
  .description('Turns an issue into a pull request, with a person in charge at every step.')
  .version(VERSION);

program.commandsGroup('Tasks:');
addStartCommand(program);
addReadingCommands(program);
addReviewCommand(program);
addDecidingCommands(program);
addBulkCommands(program);
addEditCommand(program);
addCheckoutCommand(program);
addHandbackCommand(program);
addAskCommand(program);
addAttachmentsCommand(program);
addGroupCommands(program);
program.commandsGroup('Search and evaluation:');
addLocateCommand(program);
addEvaluationCommands(program);
program.commandsGroup('The service:');
addServiceCommands(program);
addRecipeCommands(program);
addLessonCommands(program);
addUserCommands(program);
addTokenCommands(program);
refuseRepeatedFlags(program);

try {
  await program.parseAsync();
} catch (error) {
  const isDebugging = process.env.HULA_LOG_LEVEL === 'debug' && !(error instanceof InputError);
  console.error(isDebugging ? error : `error: ${plain(messageOf(error))}`);
  process.exit(1);
}
