import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Talk } from "../../labels";
import { answerCard } from "../approval/answer";
import { Button, Icon, IconButton, Link, once } from "../controls";
import { onSubmitKey } from "../keys";
import { Markdown } from "../markdown/Markdown";

const WORDING = {
  question: { icon: "comment-discussion", title: "A question for you", field: "Your answer", later: "Later" },
  plan: { icon: "checklist", title: "The plan is ready", field: "Ask for changes", later: "Not now" },
};

/** A question or a plan. Words go back as the note of a rejection, and a bare rejection leaves the next word to the user. */
export function QuestionCard({ id, talk }: { id: string; talk: Talk }): JSX.Element {
  const { icon, title, field, later } = WORDING[talk.kind];
  const [words, setWords] = useState("");
  const reply = (note: string | null): void => answerCard(id, { kind: "reject", note });
  const send = (): void => {
    if (words.trim()) reply(words.trim());
  };
  return (
    <section class="approval talk" aria-label={title}>
      <header>
        <Icon name={icon} />
        <span class="question">{title}</span>
      </header>
      <Markdown text={talk.kind === "plan" ? talk.plan : talk.question} streaming={false} />
      <footer>
        {talk.kind === "question" &&
          talk.options.map((option) => <Button onClick={once(() => reply(option))}>{option}</Button>)}
        <div class="field">
          <input
            aria-label={field}
            placeholder={field}
            value={words}
            onInput={(event) => setWords(event.currentTarget.value)}
            onKeyDown={onSubmitKey(send)}
          />
          <IconButton icon="send" label="Reply" disabled={!words.trim()} onClick={send} />
        </div>
        <div class="actions">
          {talk.kind === "plan" && (
            <Button primary onClick={once(() => answerCard(id, { kind: "approve" }))}>
              Carry it out
            </Button>
          )}
          <Link onClick={() => reply(null)}>{later}</Link>
        </div>
      </footer>
    </section>
  );
}
