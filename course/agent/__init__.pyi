from .asking import asker as asker
from .chat import Chat as Chat
from .coding.code_blocks import BlockAsker as BlockAsker, write_code as write_code
from .coding.rule import coding_chat as coding_chat
from .coding.tool_calls import tool_asker as tool_asker
from .coding.workspace import Workspace as Workspace
from .documents.files import read_folder as read_folder
from .documents.passages import Passage as Passage
from .documents.quoting import Quoting as Quoting
from .documents.search import Documents as Documents, terms as terms
from .documents.spans import read_span as read_span
from .envelopes import wrap as wrap
from .guards import was_said as was_said
from .journal import Journal as Journal, with_own_ids as with_own_ids
from .mcp.client import ToolServer as ToolServer
from .mcp.serving import serve_toolbox as serve_toolbox
from .mcp.tools import schemas_for as schemas_for, server_chat as server_chat, server_toolbox as server_toolbox
from .messages import assistant_message as assistant_message, chat_tools as chat_tools
from .parts import Parts as Parts
from .subagents import subagent as subagent
from .toolbox import Toolbox as Toolbox, Unsettled as Unsettled
from .validation import validator_for as validator_for
