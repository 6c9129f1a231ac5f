import { type ReactNode, useEffect, useState } from 'react';
import { Dialog } from './Dialog.tsx';

interface Question {
  title: string;
  body: ReactNode;
  /** The buttons' labels. The last is the main one. */
  choices: string[];
}
type OpenQuestion = Question & { answer(choice?: string): void };

let show: ((question: OpenQuestion) => void) | undefined;

/** The chosen label, or undefined if the user goes back. */
export function ask(question: Question): Promise<string | undefined> {
  return new Promise((answer) => show?.({ ...question, answer }));
}

/** Asks before work is replaced or dropped. */
export async function confirmLoss(title: string, consequence: string, action: string): Promise<boolean> {
  return (await ask({ title, body: <p>{consequence}</p>, choices: [action] })) !== undefined;
}

/** Where the questions appear. The page has one. */
export function AskDialog(): ReactNode {
  const [question, setQuestion] = useState<OpenQuestion>();
  useEffect(() => {
    show = setQuestion;
  }, []);
  if (!question) return null;

  const { title, body, choices, answer } = question;
  return (
    <Dialog
      title={title}
      onClose={(choice) => {
        setQuestion(undefined);
        answer(choice || undefined);
      }}
    >
      <form method="dialog" className="stack">
        {body}
        <div className="row end wrap">
          <button type="submit">Go back</button>
          {choices.map((choice) => (
            <button
              key={choice}
              type="submit"
              value={choice}
              className={choice === choices.at(-1) ? 'primary' : undefined}
            >
              {choice}
            </button>
          ))}
        </div>
      </form>
    </Dialog>
  );
}
