import type { components, operations } from "./schema.js";
import { type CallOptions, type Options, part, send } from "./transport.js";

export {
  InvalidInput,
  NotAllowed,
  NotFound,
  PensyveError,
  RateLimited,
  StateConflict,
  TimedOut,
  Unavailable,
} from "./errors.js";
export type { CallOptions, Options, Scope } from "./transport.js";

/** Every type of the API by its name, such as `Schemas["Stored"]`. */
export type Schemas = components["schemas"];
export type Memory = Schemas["Memory"];

type Json<Body> = Body extends { content: { "application/json": infer Value } } ? Value : never;

/** An operation's arguments, whether they travel as a body or as a query. */
export type Args<Name extends keyof operations> =
  | Json<operations[Name]["requestBody"]>
  | NonNullable<operations[Name]["parameters"]["query"]>;
export type Reply<Name extends keyof operations> = Json<operations[Name]["responses"][200]>;

/** A gateway's REST API. Methods are named as its operations, and fields as in its JSON. */
export class Pensyve {
  readonly #options: Options;

  constructor(options: Options) {
    this.#options = options;
  }

  async health(call?: CallOptions): Promise<Reply<"health">> {
    return send(this.#options, "GET", "health", {}, call);
  }

  /** Check `status` before using the reply as a memory: a blocked write has only a `reason`. */
  async remember(args: Args<"remember">, call?: CallOptions): Promise<Reply<"remember">> {
    return send(this.#options, "POST", "remember", args, call);
  }

  async observe(args: Args<"observe">, call?: CallOptions): Promise<Reply<"observe">> {
    return send(this.#options, "POST", "observe", args, call);
  }

  async recall(args: Args<"recall">, call?: CallOptions): Promise<Reply<"recall">> {
    return send(this.#options, "POST", "recall", args, call);
  }

  async recallGrouped(args: Args<"recall_grouped">, call?: CallOptions): Promise<Reply<"recall_grouped">> {
    return send(this.#options, "POST", "recall_grouped", args, call);
  }

  async inspect(args?: Args<"inspect">, call?: CallOptions): Promise<Reply<"inspect">> {
    return send(this.#options, "POST", "inspect", args, call);
  }

  async feedback(args: Args<"feedback">, call?: CallOptions): Promise<Reply<"feedback">> {
    return send(this.#options, "POST", "feedback", args, call);
  }

  async startEpisode(args: Args<"start_episode">, call?: CallOptions): Promise<Reply<"start_episode">> {
    return send(this.#options, "POST", "episodes/start", args, call);
  }

  async addMessage(episodeId: string, args: Args<"add_message">, call?: CallOptions): Promise<Reply<"add_message">> {
    return send(this.#options, "POST", `episodes/${part(episodeId)}/message`, args, call);
  }

  async endEpisode(episodeId: string, args?: Args<"end_episode">, call?: CallOptions): Promise<Reply<"end_episode">> {
    return send(this.#options, "POST", `episodes/${part(episodeId)}/end`, args, call);
  }

  async getMemory(id: string, args?: Args<"get_memory">, call?: CallOptions): Promise<Reply<"get_memory">> {
    return send(this.#options, "GET", `memories/${part(id)}`, args, call);
  }

  async getHistory(id: string, args?: Args<"get_history">, call?: CallOptions): Promise<Reply<"get_history">> {
    return send(this.#options, "GET", `memories/${part(id)}/history`, args, call);
  }

  /** The correction has a new id. */
  async correctMemory(id: string, args: Args<"correct_memory">, call?: CallOptions): Promise<Reply<"correct_memory">> {
    return send(this.#options, "PATCH", `memories/${part(id)}`, args, call);
  }

  async approve(id: string, args?: Args<"approve">, call?: CallOptions): Promise<Reply<"approve">> {
    return send(this.#options, "POST", `memories/${part(id)}/approve`, args, call);
  }

  async reject(id: string, args?: Args<"reject">, call?: CallOptions): Promise<Reply<"reject">> {
    return send(this.#options, "POST", `memories/${part(id)}/reject`, args, call);
  }

  async forgetMemory(id: string, args?: Args<"forget_memory">, call?: CallOptions): Promise<Reply<"forget_memory">> {
    return send(this.#options, "DELETE", `memories/${part(id)}`, args, call);
  }

  async createEntity(args: Args<"create_entity">, call?: CallOptions): Promise<Reply<"create_entity">> {
    return send(this.#options, "POST", "entities", args, call);
  }

  async forgetEntity(
    entity: string,
    args?: Args<"forget_entity">,
    call?: CallOptions,
  ): Promise<Reply<"forget_entity">> {
    return send(this.#options, "DELETE", `entities/${part(entity)}`, args, call);
  }

  /** For good, in every project. */
  async eraseEntity(entity: string, args?: Args<"erase_entity">, call?: CallOptions): Promise<Reply<"erase_entity">> {
    return send(this.#options, "DELETE", `gdpr/erase/${part(entity)}`, args, call);
  }

  /** Every project and user. The gateway refuses it from a client that has a `scope`. */
  async forgetNamespace(call?: CallOptions): Promise<Reply<"forget_namespace">> {
    return send(this.#options, "DELETE", "memories", {}, call);
  }

  /** Undo a forget, by its `snapshot_id`. */
  async restore(args: Args<"restore">, call?: CallOptions): Promise<Reply<"restore">> {
    return send(this.#options, "POST", "restore", args, call);
  }

  async consolidate(args?: Args<"consolidate">, call?: CallOptions): Promise<Reply<"consolidate">> {
    return send(this.#options, "POST", "consolidate", args, call);
  }

  async stats(args?: Args<"stats">, call?: CallOptions): Promise<Reply<"stats">> {
    return send(this.#options, "GET", "stats", args, call);
  }

  async audit(args?: Args<"audit">, call?: CallOptions): Promise<Reply<"audit">> {
    return send(this.#options, "GET", "audit", args, call);
  }

  async activity(args?: Args<"activity">, call?: CallOptions): Promise<Reply<"activity">> {
    return send(this.#options, "GET", "activity", args, call);
  }

  async recentInjections(args?: Args<"recent_injections">, call?: CallOptions): Promise<Reply<"recent_injections">> {
    return send(this.#options, "GET", "activity/recent", args, call);
  }
}
