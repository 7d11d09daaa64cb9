"""How LYShop's console draws the settings form."""

from typing import Literal

from pydantic import BaseModel


class Option(BaseModel):
    label: str
    value: str


class FormField(BaseModel):
    key: str
    label: str
    type: Literal["text", "password", "textarea", "number", "select", "switch"] = "text"
    options: list[Option] = []


_REWRITES = {"": "只补全追问", "rewrite": "改写问题", "hyde": "假设答案（HyDE）", "multi": "多种问法"}

FIELDS = [
    FormField(key="ai_enabled", label="由 AI 先接待", type="switch"),
    FormField(key="ai_base_url", label="模型服务地址（OpenAI 兼容）"),
    FormField(key="ai_api_key", label="模型服务密钥（更换地址后需重填）", type="password"),
    FormField(key="ai_chat_model", label="对话模型（留空则直接发送知识原文）"),
    FormField(key="ai_temperature", label="温度", type="number"),
    FormField(key="ai_timeout_sec", label="每轮回答时限（秒）", type="number"),
    FormField(key="ai_system_prompt", label="给模型的店铺说明", type="textarea"),
    FormField(key="ai_human_keywords", label="转人工关键词（逗号分隔，留空用内置词）"),
    FormField(key="ai_embed_model", label="向量模型（留空用本地模型）"),
    FormField(key="ai_top_k", label="模型参考的知识条数", type="number"),
    FormField(key="ai_recall_k", label="每路召回条数", type="number"),
    FormField(key="ai_score_threshold", label="最低余弦相似度", type="number"),
    FormField(key="ai_qdrant_url", label="Qdrant 地址"),
    FormField(key="ai_qdrant_api_key", label="Qdrant 密钥", type="password"),
    FormField(key="ai_qdrant_collection", label="Qdrant 集合名"),
    FormField(key="ai_hybrid", label="同时按向量和关键词检索", type="switch"),
    FormField(key="ai_rerank_url", label="重排服务地址"),
    FormField(key="ai_rerank_api_key", label="重排服务密钥", type="password"),
    FormField(key="ai_rerank_model", label="重排模型"),
    FormField(
        key="ai_query_rewrite",
        label="检索前处理问题",
        type="select",
        options=[Option(label=label, value=value) for value, label in _REWRITES.items()],
    ),
    FormField(key="ai_query_rewrite_n", label="问法数量", type="number"),
    FormField(key="ai_product_search", label="检索商品", type="switch"),
    FormField(key="ai_auto_eval", label="自动评估回答", type="switch"),
    FormField(key="ai_web_search_enabled", label="联网搜索", type="switch"),
    FormField(
        key="ai_web_search_provider",
        label="搜索服务",
        type="select",
        options=[Option(label="Serper", value="serper")],
    ),
    FormField(key="ai_web_search_api_key", label="搜索服务密钥", type="password"),
    FormField(key="ai_web_search_endpoint", label="搜索服务地址"),
    FormField(key="ai_web_search_top_k", label="搜索结果条数（最多 8）", type="number"),
]
