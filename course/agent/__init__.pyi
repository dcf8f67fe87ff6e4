from .chat import Chat as Chat, asker as asker
from .envelopes import wrap as wrap
from .journal import Journal as Journal, with_own_ids as with_own_ids
from .mcp.client import ToolServer as ToolServer
from .mcp.serving import serve_toolbox as serve_toolbox
from .mcp.tools import schemas_for as schemas_for, server_chat as server_chat
from .messages import assistant_message as assistant_message, chat_tools as chat_tools
from .toolbox import Toolbox as Toolbox, Unsettled as Unsettled
