import { html, nothing, type TemplateResult } from 'lit';
import { customElement, property, state } from 'lit/decorators.js';
import { checkForm, formFields, type FormField } from '../../src/core/chat/form';
import type { QuestionRequest } from '../../src/core/chat/state';
import type { Answer, FormValue } from '../../src/core/chat/view';
import { requestInput } from '../chat-memory';
import { button, isComposing } from '../controls';
import { PageElement } from '../element';
import { answer, numberKey, reasonBox } from './answers';
import { controlForKey } from './request-keys';
import './show-all';

function valueOf({ schema, choices, isRequired }: FormField, entries: string[]): FormValue | undefined {
  const [first] = entries;
  if (schema.type === 'boolean') return first !== undefined;
  if (schema.type === 'array') return entries.length > 0 || isRequired ? entries : undefined;
  if (first === undefined || (first === '' && !choices)) return undefined;
  return schema.type === 'string' ? first : Number(first.trim() || NaN);
}

@customElement('skillet-question')
export class QuestionForm extends PageElement {
  @property({ attribute: false }) chatId!: string;
  @property({ attribute: false }) request!: QuestionRequest;
  @state() private problems = new Map<string, string>();

  protected override render(): TemplateResult {
    const { message, form } = this.request;
    return html`<form
      class="card request"
      role="group"
      tabindex="-1"
      aria-label="Question: ${message}"
      @submit=${(event: Event) => event.preventDefault()}
      @input=${() => (requestInput(this.chatId, this.request.id).form = this.data)}
      @keydown=${(event: KeyboardEvent) => this.onKey(event)}
    >
      <div class="request-body">
        <div class="request-title">${message}</div>
        ${form.description ? html`<p class="muted">${form.description}</p>` : nothing}
        ${formFields(form).map((field, index) => this.field(field, index))}
      </div>
      <skillet-show-all></skillet-show-all>
      <div class="buttons">
        ${button('Submit', () => this.submit(), 'primary')}
        ${button('Decline', () => this.answer({ action: 'decline' }))}
        ${button('Cancel', () => this.answer({ action: 'cancel' }))}
      </div>
      ${reasonBox(this.chatId, this.request)}
    </form>`;
  }

  private get data(): FormData {
    return new FormData(this.querySelector('form') ?? undefined);
  }

  /** A number picks a choice in the field that has focus, or else in the first field with choices. */
  private onKey(event: KeyboardEvent): void {
    const field = (event.target as Element).closest('.form-field');
    if (field && event.key === 'Enter' && !isComposing(event)) return this.submit();
    const choice = controlForKey(event, field ?? this.querySelector('fieldset') ?? undefined);
    choice?.click();
    if (!(choice instanceof HTMLInputElement)) return;
    const next = choice.type === 'radio' ? this.inputAfter(choice) : choice;
    if (next) next.focus();
    else this.submit();
  }

  /** Skips optional text, which agents add to each question for an answer that is not listed. */
  private inputAfter({ name }: HTMLInputElement): HTMLElement | null {
    const fields = formFields(this.request.form);
    const own = fields.findIndex((_field, index) => name === `field-${index}`);
    const next = fields.findIndex(
      ({ choices, isRequired, schema }, index) => index > own && (choices ?? (isRequired || schema.type !== 'string')),
    );
    return this.querySelector(`[name="field-${next}"]`);
  }

  private field({ key, label, isRequired, schema, choices }: FormField, index: number): TemplateResult {
    const name = `field-${index}`;
    const problem = this.problems.get(key);
    const entered = requestInput(this.chatId, this.request.id).form?.getAll(name) as string[] | undefined;
    const title = `${label}${isRequired && schema.type !== 'boolean' ? ' *' : ''}`;
    const description = schema.description ? html`<div class="muted">${schema.description}</div>` : nothing;
    const alert = problem ? html`<div class="problem" role="alert">${problem}</div>` : nothing;
    if (choices) {
      const defaults: unknown[] = entered ?? [schema.default].flat();
      const inputs = choices.map(
        (choice, position) =>
          html`<label class="choice">
            <input
              type=${schema.type === 'array' ? 'checkbox' : 'radio'}
              name=${name}
              value=${choice.value}
              aria-keyshortcuts=${numberKey(position) ?? nothing}
              ?checked=${defaults.includes(choice.value)}
            />
            <span
              >${choice.label}
              ${choice.description ? html`<span class="choice-description muted">${choice.description}</span>` : nothing}</span
            >
          </label>`,
      );
      return html`<fieldset class="form-field">
        <legend>${title}</legend>
        ${description}${inputs}${alert}
      </fieldset>`;
    }
    const input =
      schema.type === 'boolean'
        ? html`<label class="choice"
            ><input
              type="checkbox"
              name=${name}
              ?checked=${entered ? entered.length > 0 : schema.default === true}
            /><span>${title}</span></label
          >`
        : html`<label
            >${title}<input
              type=${this.request.secretKeys.includes(key) ? 'password' : 'text'}
              name=${name}
              value=${entered?.[0] ?? schema.default ?? ''}
              aria-invalid=${problem !== undefined}
          /></label>`;
    return html`<div class="form-field">${input}${description}${alert}</div>`;
  }

  private submit(): void {
    const { data } = this;
    const values = Object.fromEntries(
      formFields(this.request.form).flatMap((field, index) => {
        const value = valueOf(field, data.getAll(`field-${index}`) as string[]);
        return value === undefined ? [] : [[field.key, value]];
      }),
    );
    this.problems = checkForm(this.request.form, values);
    if (this.problems.size === 0) this.answer({ action: 'accept', values });
    else void this.updateComplete.then(() => this.querySelector('.problem')?.scrollIntoView({ block: 'nearest' }));
  }

  private answer(value: Answer): void {
    answer(this.chatId, this.request, value);
  }
}
