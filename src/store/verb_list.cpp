// The list of verbs. A new verb needs one entry here, and no other C++.
#include "store/replace.h"
#include "store/verbs.h"

namespace outbox::store {

// NOLINTNEXTLINE(readability-function-size): it is a table, with no logic.
const std::vector<Verb>& verbs() {
  static const std::vector<Verb> all{
      {.name = "edit",
       .summary = "Change an action's payload",
       .details =
           "Opens the payload in $VISUAL or $EDITOR. The action doesn't leave while the editor is "
           "open, unless it would otherwise expire. If the change is refused, your text is kept in a file.",
       .arguments =
           {{.name = "payload", .type = Type::json, .help = "The whole new payload", .required = true},
            {"note", Type::text, "For the agent and the log"}},
       .examples = {"outbox edit welcome-client-17",
                    "outbox edit welcome-client-17 --payload @mail.json --revision 1",
                    "outbox edit --run digest-7 --replace Tuesday Wednesday"},
       .selector_skips = {"failed", "cancelled", "expired"},
       .method = "PATCH",
       .scope = Verb::Scope::one},

      {.name = "replace",
       .summary = "Replace a text wherever a string of the payload holds it",
       .arguments = {{.name = "old", .help = "The text to find", .required = true},
                     {.name = "new", .help = "The text to put in its place", .required = true},
                     {"addresses", Type::flag, "False leaves addresses as they are"},
                     {"note", Type::text, "For the agent and the log"}},
       .scope = Verb::Scope::many,
       .built_on = "edit",
       .implementation = prepare_replace},

      {.name = "cancel",
       .summary = "Stop an action from being sent",
       .details =
           "If this succeeds, the action is never sent unless someone requeues it. Its key stays spent.",
       .arguments = {{"note", Type::text, "Why, for the agent and the log"}},
       .examples = {"outbox cancel welcome-client-17 --note 'wrong client'"},
       .selector_skips = {"cancelled"},
       .method = "DELETE"},

      {.name = "uncancel",
       .summary = "Take back your own cancel",
       .details = "The action waits as it did before.",
       .examples = {"outbox uncancel welcome-client-17"}},

      {.name = "approve",
       .summary = "Let an action go now",
       .details =
           "Ends the review window, or the wait for the next try. The action still waits for its "
           "not-before time and for the actions that it comes after. In a terminal it shows the action "
           "and asks first, unless you give --yes, --json, --revision or --etag. Where a destination takes "
           "several approvals, only the last releases the action.",
       .arguments = {{"note", Type::text, "For the agent and the log"}},
       .examples = {"outbox approve welcome-client-17", "outbox approve charge-invoice-71 --revision 2"}},

      {.name = "hold",
       .summary = "Postpone an action, or make it wait for approval",
       .details = "With neither option, the action waits until someone approves it.",
       .arguments =
           {{.name = "until", .type = Type::time, .help = "A time with a zone", .excludes = "for"},
            {.name = "for", .type = Type::duration, .help = "Counted from now", .sql_name = "duration"},
            {.name = "editing",
             .type = Type::flag,
             .help = "An editor's postponement: no decision, and never past the expiry",
             .http_only = true},
            {"note", Type::text, "For the agent and the log"}},
       .examples = {"outbox hold welcome-client-17", "outbox hold welcome-client-17 --for 2h",
                    "outbox hold welcome-client-17 --until 2030-07-24T09:00+02:00"}},

      {.name = "send_back",
       .summary = "Return an action to its agent, with a note",
       .details =
           "It isn't sent as it is. The agent reads the note in its receipt, and may replace the payload "
           "under the same key. The replacement gets a new review window.",
       .arguments =
           {{.name = "note", .help = "What the agent should change", .required = true, .as_option = true}},
       .examples = {"outbox send-back welcome-client-17 --note 'Greet her by her first name'"}},

      {.name = "requeue",
       .summary = "Queue a failed, cancelled or expired action again",
       .details = "It gets a fresh review window, under today's approval rules.",
       .arguments = {{"note", Type::text, "For the agent and the log"}},
       .examples = {"outbox requeue welcome-client-17"}},

      {.name = "resolve",
       .summary = "Say whether an action in doubt arrived, or an unfinished one is done",
       .details = "Look at the receiver first: `outbox show KEY` gives the reference to search for. not_sent "
                  "makes the action failed, and `outbox requeue KEY` then sends it again. Pass the --etag "
                  "that show gives, so that your verdict covers no later attempt. For an action that is sent "
                  "but unfinished, sent says that the work is now done, and not_sent that you have voided it "
                  "at the provider.",
       .arguments = {{.name = "verdict",
                      .help = "sent or not_sent",
                      .required = true,
                      .choices = {"sent", "not_sent"}},
                     {"note", Type::text, "How you know, for the log"}},
       .examples = {"outbox resolve charge-invoice-71 sent --note 'seen in the dashboard'",
                    "outbox resolve welcome-client-17 not_sent"},
       .selector_skips = {"retrying", "sent"}},

      {.name = "erase",
       .summary = "Blank a finished action's payloads, replies and notes",
       .details = "This can't be undone. The key stays spent, and the log keeps who did what.",
       .examples = {"outbox erase welcome-client-17", "outbox erase --run import-7 --yes"}},
  };
  return all;
}

}  // namespace outbox::store
