# Alibaba Cloud's Model Studio, with DASHSCOPE_API_KEY.
defaults: [hosted, _self_]
name: modelstudio
_target_: samelaw.models.hosted.ModelStudio
resolution: null
workspace: null     # By default DASHSCOPE_WORKSPACE.
region: null        # By default DASHSCOPE_REGION.
